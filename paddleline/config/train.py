import re
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from paddleline.config.augment import AugmentParams
from paddleline.config.section import NO_INPUT, InputPath, Section, Share, given
from paddleline.models.catalog import canonical_name

Kernels = Literal["auto", "fp32", "stock"]
Sampler = Literal["shuffle", "balanced", "pk"]


class FitParams(Section):
    """How to fit a model. Stored with it, so that fine-tuning after pruning can follow suit."""

    epochs: int = Field(8, ge=0, le=100_000)
    seed: int = Field(0, ge=0, lt=2**31)
    batch_size: int = Field(64, ge=2, le=1_000_000)
    optimizer: Literal["adamw", "momentum"] = "adamw"
    lr: float = Field(6e-3, gt=0)
    warmup: Share = 0.15
    weight_decay: float = Field(0.05, ge=0)
    label_smoothing: float = Field(0.1, ge=0, lt=1)
    sampler: Sampler = "shuffle"
    images_per_class: int = Field(4, ge=1)
    augment: AugmentParams = AugmentParams()
    device: Literal["auto", "cpu", "gpu"] = "auto"
    processes: Literal["auto", 1] = "auto"
    kernels: Kernels = "auto"

    @model_validator(mode="after")
    def _batches_hold_whole_classes(self) -> Self:
        if self.sampler == "pk" and self.batch_size % self.images_per_class:
            raise ValueError("has sampler pk, so batch_size must be a multiple of images_per_class")
        return self


class TrainParams(FitParams):
    model: str = "ResNet8"
    pretrained: str | None = None
    weights: InputPath = NO_INPUT

    _model_is_known = field_validator("model")(canonical_name)

    @field_validator("pretrained")
    @classmethod
    def _names_a_hub_model(cls, name: str | None) -> str | None:
        if name is not None and (
            Path(name).exists() or not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name)
        ):
            raise ValueError(
                "must be a Hugging Face name such as timm/resnet18.a1_in1k. "
                "Local weights go in train.weights, where changes to them are tracked"
            )
        return name

    @property
    def fit(self) -> FitParams:
        return FitParams(**self.model_dump(include=set(FitParams.model_fields)))

    @property
    def initial_weights(self) -> Path | str | None:
        return given(self.weights) or self.pretrained
