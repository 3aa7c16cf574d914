"""What every task reads of `search`."""

from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from paddleline.config.branches import Name
from paddleline.config.section import NO_INPUT, InputPath, Section

PLAN = Path("results/search/base")  # where dvc.yaml has the search write base's plan


class Yardstick(NamedTuple):
    """What most people would train. With no budget, a fast finalist is no slower."""

    network: str
    size: int | None  # None: its smallest
    title: str


class BaseSearchParams(Section):
    """dvc.yaml's `foreach` stages run over its first three lists."""

    yardstick: ClassVar[Yardstick | None] = None
    has_linear_probes: ClassVar[bool] = False
    # That `minutes` must allow a candidate. None, for a head that starts at random: train.epochs.
    least_epochs: ClassVar[int | None] = 3

    variants: list[Literal["base"]] = Field(default_factory=list, max_length=1)
    networks: list[Name] = Field(default_factory=list, max_length=64)
    frozen: list[Name] = Field(default_factory=list, max_length=64)
    finalists: list[Name] = Field(default_factory=list, max_length=16)
    rivals: int = Field(1, ge=0)
    plan: InputPath = NO_INPUT
    sizes: list[PositiveInt] = Field(default_factory=list, max_length=16)
    images: int = Field(1000, ge=10, le=10_000)
    teacher: str | None = None
    teacher_reads: Literal["train.device", "train"] = "train.device"
    unlabelled: InputPath = NO_INPUT
    timings: InputPath = NO_INPUT
    speedup: PositiveFloat | None = None
    minutes: PositiveFloat | None = None

    def family_of(self, network: str) -> str:
        """A rival is of another family than base, if the candidates have one."""
        return network

    @model_validator(mode="after")
    def _is_on_or_off(self) -> Self:
        if self.variants and not (self.networks and self.sizes and self.plan == PLAN):
            raise ValueError(
                f"has variants, so it needs networks, sizes and `plan: {PLAN.as_posix()}`"
            )
        if not self.variants and (self.networks or self.finalists or self.plan != NO_INPUT):
            raise ValueError(
                "has no variants, so it is off. Set `variants: [base]`, or empty its networks "
                f"and finalists and set `plan: {NO_INPUT.as_posix()}`"
            )
        if self.unlabelled != NO_INPUT and not (self.variants and self.teacher):
            raise ValueError("has unlabelled samples, which need a search with a teacher")
        reads = "train.device" if self.has_linear_probes else "train"
        if self.teacher and self.teacher_reads != reads:
            raise ValueError(f"has a teacher, so it needs `teacher_reads: {reads}`")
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
