from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from paddleline.config.augment import AugmentParams
from paddleline.config.losses import LossParams
from paddleline.config.section import Section, Share

Kernels = Literal["auto", "fp32", "stock"]
Decay = Annotated[float, Field(ge=0, lt=1)]


class ScheduleParams(Section):
    """The rate's course after the warm-up. Rates here are shares of the peak."""

    kind: Literal["cosine", "linear", "step", "piecewise", "constant"] = "cosine"
    start: Share = 0
    end: Share = 0
    power: PositiveFloat = 1
    every: PositiveFloat = 30
    gamma: PositiveFloat = 0.1
    milestones: tuple[NonNegativeFloat, ...] = ()
    factors: tuple[NonNegativeFloat, ...] = ()

    @model_validator(mode="after")
    def _milestones_fit(self) -> Self:
        if (self.kind == "piecewise") != bool(self.milestones):
            raise ValueError("must have milestones if, and only if, its kind is piecewise")
        if list(self.milestones) != sorted(self.milestones):
            raise ValueError("must have its milestones in rising order")
        if self.factors and len(self.factors) != len(self.milestones):
            raise ValueError("must have as many factors as milestones")
        return self


class ClipParams(Section):
    norm: PositiveFloat | None = None
    per_tensor: bool = False


class FitParams(Section):
    """How to fit a model. Stored with it, so that fine-tuning after pruning can follow suit."""

    epochs: int = Field(8, ge=0, le=100_000)
    seed: int = Field(0, ge=0, lt=2**31)
    batch_size: int = Field(64, ge=2, le=1_000_000)
    sampler: Literal["shuffle", "balanced", "pk"] = "shuffle"
    images_per_class: int = Field(4, ge=1)
    augment: AugmentParams = AugmentParams()
    start_size: float = Field(1, ge=0.25, le=1)

    losses: LossParams = LossParams()
    label_smoothing: Decay = 0.1
    auxiliary_weight: NonNegativeFloat = 0.3
    hint_weight: NonNegativeFloat = 10

    optimizer: Literal["adamw", "adam", "momentum", "rmsprop", "muon"] = "adamw"
    momentum: Decay = 0.9
    nesterov: bool = False
    betas: tuple[Decay, Decay] = (0.9, 0.999)
    rho: Decay = 0.95
    epsilon: PositiveFloat = 1e-8
    lr: PositiveFloat = 6e-3
    relative_lr: bool = False
    head_lr: PositiveFloat | None = None
    warmup: Share = 0.15
    schedule: ScheduleParams = ScheduleParams()
    weight_decay: NonNegativeFloat = 0.05
    regularizer: Literal["l2", "l1"] = "l2"
    no_decay: tuple[str, ...] = ("norm", "bias", "pos_embed", "cls_token")
    freeze: tuple[str, ...] = ()
    clip: ClipParams = ClipParams()
    ema: Decay = 0

    patience: int | None = Field(None, ge=1)
    evaluate_every: int = Field(1, ge=1)
    save_every: int = Field(1, ge=1)

    device: Literal["auto", "cpu", "gpu"] = "auto"
    processes: Literal["auto"] | Annotated[int, Field(ge=1, le=256)] = "auto"
    hosts: int = Field(1, ge=1, le=1024)
    sync_batch_norm: bool = False
    accumulate: int = Field(1, ge=1)
    recompute: bool = False
    amp: Literal["none", "fp16", "bf16"] = "none"
    kernels: Kernels = "auto"

    @property
    def decouples_decay(self) -> bool:
        return self.optimizer in ("adamw", "muon")

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.sampler == "pk" and self.batch_size % self.images_per_class:
            raise ValueError("has sampler pk, so batch_size must be a multiple of images_per_class")
        if self.decouples_decay and self.regularizer == "l1":
            raise ValueError(f"has regularizer l1, which {self.optimizer} lacks. Use adam")
        parts = self.accumulate * self.hosts * (1 if self.processes == "auto" else self.processes)
        if self.batch_size < parts:
            raise ValueError(f"splits each batch {parts} ways, so batch_size must be at least that")
        return self
