"""`train.losses`."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from paddleline.config.section import Section, Share


class Term(Section):
    weight: NonNegativeFloat = 1


class CrossEntropy(Term):
    class_weights: Literal["balanced"] | dict[str | int, NonNegativeFloat] | None = None


class Focal(Term):
    alpha: Share = 0.25
    gamma: NonNegativeFloat = 2


class Distillation(Term):
    temperature: PositiveFloat = 2
    symmetric: bool = False  # the mean of both directions of KL, as in deep mutual learning


class Triplet(Term):
    margin: NonNegativeFloat = 0.5
    normalize: bool = True  # PaddleClas's TripletLossV2; without it, TripletLoss


class ArcFace(Term):
    margin: float = Field(0.2, ge=0, lt=1.5)  # radians
    scale: PositiveFloat = 30


class Circle(Term):
    margin: Share = 0.25
    scale: PositiveFloat = 64


class LossParams(Section):
    """The loss is the weighted sum of the terms that are named."""

    cross_entropy: CrossEntropy | None = None
    bce: Term | None = None
    focal: Focal | None = None
    js: Term | None = None
    distillation: Distillation | None = None
    mimicry: Term | None = None  # feature distillation
    triplet: Triplet | None = None
    center: Term | None = None
    arcface: ArcFace | None = None
    circle: Circle | None = None

    @property
    def terms(self) -> dict[str, Term]:
        return {name: term for name, term in self if term and term.weight}
