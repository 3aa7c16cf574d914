"""The `train` section, for text. It needs no Paddle."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    field_validator,
    model_validator,
)

from paddleline.config.section import Section, Share, given
from paddleline.training.params import BaseTrainParams, TaughtFitParams

Student = Literal["bag", "cnn", "gru"]
MULTILINGUAL = "multilingual-minilm"
ENCODERS = {
    "minilm-l3": "sentence-transformers/paraphrase-MiniLM-L3-v2",
    "minilm-l6": "sentence-transformers/all-MiniLM-L6-v2",
    "minilm-l12": "sentence-transformers/all-MiniLM-L12-v2",
    "mpnet": "sentence-transformers/all-mpnet-base-v2",
    MULTILINGUAL: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "distilbert": "distilbert/distilbert-base-uncased",
    "bert": "google-bert/bert-base-uncased",
    "bert-cased": "google-bert/bert-base-cased",
    "roberta": "FacebookAI/roberta-base",
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
    "ernie": "nghuyong/ernie-2.0-base-en",
    "ernie-zh": "nghuyong/ernie-3.0-medium-zh",
}


def _is_listed(name: str) -> str:
    if name not in ENCODERS:
        raise ValueError(f"must be one of {', '.join(ENCODERS)}")
    return name


EncoderName = Annotated[str, AfterValidator(_is_listed)]


class DistillParams(Section):
    """For a branch under `branches.prune` that makes a tiny classifier in place of pruning."""

    student: Student
    """A CNN, a GRU, or a bag of words, which ignores their order."""
    hidden: int = Field(384, ge=8, le=4096)
    """The width of the student's layers."""
    vocabulary: int | None = Field(16_000, ge=1000)
    """How many of the commonest tokens to keep, beside those of train. Null is all."""
    copies: int | None = Field(None, ge=0, le=1000)
    """Altered copies of each text. Null is as many as base had epochs."""
    epochs: int = Field(3, ge=1, le=100_000)
    """Passes over the texts and all their copies."""
    lr: PositiveFloat = 2e-3
    mimicry: NonNegativeFloat = 10
    """The weight of feature distillation from base."""


class FitParams(TaughtFitParams):
    label_smoothing: Share = 0.05
    mimicry: NonNegativeFloat = 0

    def for_recovery(self, task: str, distillation: float, feature_distillation: float) -> Self:
        changes = {"distillation": distillation, "mimicry": feature_distillation}
        return self.model_copy(update=changes)


class TrainParams(FitParams, BaseTrainParams):
    model: str = "minilm-l6"
    """An encoder of docs/text.md, or any Hugging Face name."""
    solve_head: int = Field(4000, ge=0, le=100_000)
    """First fit the head as a linear probe, on this many texts."""

    @field_validator("model")
    @classmethod
    def _names_an_encoder(cls, name: str) -> str:
        if name.lower().partition("@")[0] in ENCODERS:
            return name.lower()
        if Path(name).exists() or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(@\w[\w.-]*)?", name):
            raise ValueError(
                f"must be one of {', '.join(ENCODERS)}, or a Hugging Face name such as "
                f"{ENCODERS['bert']}. A local folder goes in `weights`, where it is tracked"
            )
        return name

    @field_validator("model_options")
    @classmethod
    def _is_only_dropout(cls, options: dict[str, Any]) -> dict[str, Any]:
        dropout = options.get("dropout", 0)
        if options.keys() - {"dropout"} or not (
            isinstance(dropout, int | float) and 0 <= dropout < 1
        ):
            raise ValueError("takes only dropout, from 0 to below 1")
        return options

    @model_validator(mode="after")
    def _has_no_teacher(self) -> Self:
        if given(self.teacher.weights) or given(self.code):
            raise ValueError("has a teacher or code of your own, which text does not take")
        return self
