"""The sections of params.yaml that this task fills in."""

from typing import ClassVar

from pydantic import Field

from paddleline.compress.prune import params as pruning
from paddleline.deploy.params import ScopedExportParams
from paddleline.labels.params import BaseReviewParams
from paddleline.search.params import BaseSearchParams, Yardstick
from paddleline.tasks.text.data.params import Length, PreprocessParams
from paddleline.tasks.text.labels.params import PrepareParams
from paddleline.tasks.text.model.params import DistillParams, EncoderName, TrainParams


class SearchParams(BaseSearchParams):
    yardstick: ClassVar[Yardstick] = Yardstick("minilm-l6", None, "MiniLM-L6")
    has_linear_probes: ClassVar[bool] = True

    networks: list[EncoderName] = Field(default_factory=list, max_length=64)
    sizes: list[Length] = Field(default_factory=list, max_length=16)
    teacher: EncoderName | None = None


class ReviewParams(BaseReviewParams):
    network: EncoderName | None = None


class PruneParams(pruning.PruneParams):
    layers: float | None = Field(None, gt=0, le=1)
    """The share of the layers to keep. Null is the square root of `macs`."""
    heads: float | None = Field(None, gt=0, le=1)
    """The same for attention heads. The feed-forward layers then narrow to the budget."""
    vocabulary: int | None = Field(16_000, ge=1000)
    """How many of the commonest tokens to keep, beside those of train. Null is all."""


SECTIONS = {
    "prepare": PrepareParams,
    "preprocess": PreprocessParams,
    "search": SearchParams,
    "train": TrainParams,
    "prune": PruneParams,
    "distill": DistillParams,
    "review": ReviewParams,
    "export": ScopedExportParams,
}
