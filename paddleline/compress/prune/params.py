"""The sections `prune` and `profile`."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from paddleline.config.section import Section

Criterion = Literal["reconstruction", "fpgm", "l1", "l2"]
Precision = Literal["fp32", "int8"]


class PruneParams(Section):
    """The budget of a pruned variant, and how to reach it. Every given limit must hold."""

    macs: float = Field(0.5, gt=0, le=1)
    """The share of base's multiply-accumulates to keep."""
    size_mb: PositiveFloat | None = None
    """A limit on the pruned model's size."""
    latency_ms: PositiveFloat | None = None
    """A limit on the network's latency. It needs `profile.models`."""
    precision: Precision = "int8"
    """The form of the model that `size_mb` and `latency_ms` refer to."""

    search: Literal["uniform", "sensitivity", "anneal"] = "uniform"
    """How the cut is shared among layers. `anneal` also drops blocks and shrinks the input."""
    trials: int = Field(60, ge=1, le=100_000)
    """How many models `anneal` tries."""
    criterion: Criterion = "reconstruction"
    """How channels are ranked: `reconstruction` uses the data, the others the weights."""
    multiple: int = Field(16, ge=1)
    """Widths are multiples of this, which runtimes are fast at."""
    images: int = Field(192, ge=2, le=100_000)
    """Samples for the criterion, the search and the reconstruction."""

    reconstruct: bool = True
    """Fit the kept weights to base's activations, by least squares."""
    steps: int = Field(1, ge=1, le=100)
    """Prune gradually, with the epochs shared among this many cuts."""
    epochs: int | None = Field(3, ge=0, le=100_000)
    """Epochs of fine-tuning, with train's other settings. Null is as many as base had."""
    lr: PositiveFloat = 3e-3
    """The peak learning rate of fine-tuning."""
    distillation: NonNegativeFloat = 1
    """The weight of the loss against base's outputs."""
    mimicry: NonNegativeFloat = 0
    """The weight of feature distillation from base. 10 suits a pretrained one."""


class ProfileParams(Section):
    models: int = Field(0, ge=0, le=1000)
    """How many narrowed copies of base to time. A latency budget needs 6 or more."""
    threads: int = Field(1, ge=1, le=1024)
    """The threads that they are timed on."""
