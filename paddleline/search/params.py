"""What every task reads of `search`."""

from typing import ClassVar, Literal, NamedTuple, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from paddleline.config.branches import Name
from paddleline.config.section import NO_INPUT, InputPath, Section


class Yardstick(NamedTuple):
    """What most people would train. With no budget, a fast finalist is no slower."""

    network: str
    size: int | None  # None: its smallest
    title: str


class BaseSearchParams(Section):
    """Chooses the network and the input's size, in place of `train.model`."""

    yardstick: ClassVar[Yardstick | None] = None
    has_linear_probes: ClassVar[bool] = False
    # That `minutes` must allow a candidate. None, for a head that starts at random: train.epochs.
    least_epochs: ClassVar[int | None] = 3

    variants: list[Literal["base"]] = Field(default_factory=list, max_length=1)
    """`[base]` turns the search on."""
    networks: list[Name] = Field(default_factory=list, max_length=64)
    """The candidate networks."""
    frozen: list[Name] = Field(default_factory=list, max_length=64)
    """The candidates that get a linear probe, and are not fine-tuned."""
    finalists: list[Name] = Field(default_factory=list, max_length=16)
    """Names for further variants to train beside base."""
    rivals: int = Field(1, ge=0)
    """How many finalists are other networks within the budget. The rest are ever faster."""
    sizes: list[PositiveInt] = Field(default_factory=list, max_length=16)
    """The input sizes to try: an image's shorter side, frames or tokens."""
    images: int = Field(1000, ge=10, le=10_000)
    """How many samples the candidates are ranked on."""
    teacher: str | None = None
    """The network that the finalists learn from, and that labels unlabelled samples."""
    unlabelled: InputPath = NO_INPUT
    """More samples, without labels."""
    timings: InputPath = NO_INPUT
    """A kit's timings, from the device that will run the model."""
    speedup: PositiveFloat | None = None
    """With no budget, candidates must be this much faster than the usual network."""
    minutes: PositiveFloat | None = None
    """A rough time for the whole run, which then sets the epochs."""

    def family_of(self, network: str) -> str:
        """A rival is of another family than base, if the candidates have one."""
        return network

    @model_validator(mode="after")
    def _is_on_or_off(self) -> Self:
        if self.variants and not (self.networks and self.sizes):
            raise ValueError("is on, so it needs networks and sizes")
        if not self.variants and (self.networks or self.finalists):
            raise ValueError(
                "has no variants, so it is off. Set `variants: [base]`, or empty its networks "
                "and finalists"
            )
        if self.unlabelled != NO_INPUT and not (self.variants and self.teacher):
            raise ValueError("has unlabelled samples, which need a search with a teacher")
        if self.timings != NO_INPUT and not self.variants:
            raise ValueError("has timings, which only the search reads. Use `--recipe search`")
        if self.minutes and not self.variants:
            raise ValueError("has minutes, but it is off. Set train.minutes instead")
        if self.frozen and not self.has_linear_probes:
            raise ValueError("has frozen networks, but this task must train each of its finalists")
        for names in (self.networks, self.sizes):
            if len(set(names)) < len(names):
                raise ValueError("lists a network or a size twice")
        return self
