"""The sections `prune` and `profile`."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from paddleline.config.section import Section

Criterion = Literal["reconstruction", "fpgm", "l1", "l2"]
Precision = Literal["fp32", "int8"]


class PruneParams(Section):
    # The budget. Every limit that is given must hold.
    macs: float = Field(0.5, gt=0, le=1)
    size_mb: PositiveFloat | None = None
    latency_ms: PositiveFloat | None = None
    precision: Precision = "int8"

    search: Literal["uniform", "sensitivity", "anneal"] = "uniform"
    trials: int = Field(60, ge=1, le=100_000)
    criterion: Criterion = "reconstruction"
    multiple: int = Field(16, ge=1)
    images: int = Field(192, ge=2, le=100_000)

    reconstruct: bool = True
    steps: int = Field(1, ge=1, le=100)
    epochs: int | None = Field(3, ge=0, le=100_000)
    lr: PositiveFloat = 3e-3
    distillation: NonNegativeFloat = 1
    mimicry: NonNegativeFloat = 0  # the weight of feature distillation


class ProfileParams(Section):
    models: int = Field(0, ge=0, le=1000)
    threads: int = Field(1, ge=1, le=1024)
