from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from paddleline.config.branches import Name
from paddleline.config.section import NO_INPUT, InputPath, Section
from paddleline.models.catalog import CATALOG, HUB_WEIGHTS, canonical_name

PLAN = Path("results/search/base")  # where dvc.yaml has the search write base's plan


def _has_hub_weights(name: str) -> str:
    if canonical_name(name) not in HUB_WEIGHTS:
        raise ValueError("has no weights on the Hugging Face hub. See `paddleline models`")
    return canonical_name(name)


def _is_a_candidate(name: str) -> str:
    if (exact := _has_hub_weights(name)) != name:  # DVC makes a folder's name of it
        raise ValueError(f"must be written {exact}")
    if CATALOG[name].family == "vit":
        raise ValueError("takes only one image size, so it can teach but not be a candidate")
    return name


class SearchParams(Section):
    """dvc.yaml's `foreach` stages run over its first three lists."""

    variants: list[Literal["base"]] = Field(default_factory=list, max_length=1)
    networks: list[Annotated[str, AfterValidator(_is_a_candidate)]] = Field(
        default_factory=list, max_length=64
    )
    finalists: list[Name] = Field(default_factory=list, max_length=16)
    rivals: int = Field(1, ge=0)
    plan: InputPath = NO_INPUT
    sizes: list[Annotated[int, Field(ge=32, le=1024)]] = Field(
        default_factory=lambda: [96, 128, 160, 192], min_length=1, max_length=16
    )
    images: int = Field(1000, ge=10, le=10_000)
    teacher: Annotated[str, AfterValidator(_has_hub_weights)] | None = "convnext_tiny"
    unlabelled: InputPath = NO_INPUT
    speedup: PositiveFloat | None = 1.5
    minutes: PositiveFloat | None = None

    @model_validator(mode="after")
    def _is_on_or_off(self) -> Self:
        if self.variants and not (self.networks and self.plan == PLAN):
            raise ValueError(f"has variants, so it needs networks and `plan: {PLAN.as_posix()}`")
        if not self.variants and (self.networks or self.finalists or self.plan != NO_INPUT):
            raise ValueError(
                "has no variants, so it is off. Set `variants: [base]`, or empty its networks "
                f"and finalists and set `plan: {NO_INPUT.as_posix()}`"
            )
        if self.unlabelled != NO_INPUT and not (self.variants and self.teacher):
            raise ValueError("has unlabelled images, which need a search with a teacher")
        if self.minutes and not self.variants:
            raise ValueError("has minutes, which only the search keeps to. Use `--recipe search`")
        for names in (self.networks, self.sizes):
            if len(set(names)) < len(names):
                raise ValueError("lists a network or a size twice")
        return self
