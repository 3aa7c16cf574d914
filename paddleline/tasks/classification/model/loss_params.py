"""`train.losses`, and which losses each kind of classification takes."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from paddleline.config.section import Section, Share
from paddleline.errors import UserError
from paddleline.tasks.classification import MULTI_LABEL, RETRIEVAL, SINGLE_LABEL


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


ON_LOGITS = ("cross_entropy", "bce", "focal", "js")
ON_FEATURES = ("triplet", "center", "arcface", "circle")
FROM_TEACHER = ("distillation", "mimicry")


USUAL_LOSSES: dict[str, dict[str, Term]] = {
    SINGLE_LABEL: {"cross_entropy": CrossEntropy()},
    MULTI_LABEL: {"bce": Term()},
    RETRIEVAL: {"arcface": ArcFace()},
}


def allowed_losses(task: str) -> tuple[str, ...]:
    return ("bce", "focal") if task == MULTI_LABEL else (*ON_LOGITS, *ON_FEATURES)


def loss_terms(task: str, params: LossParams, has_teacher: bool) -> dict[str, Term]:
    """The named terms or, if there are none, the task's own and distillation from any teacher."""
    terms = params.terms
    if not terms:
        return {**USUAL_LOSSES[task], **({"distillation": Distillation()} if has_teacher else {})}
    allowed = allowed_losses(task)
    for name in terms.keys() - {*allowed, *FROM_TEACHER}:
        raise UserError(
            f"train.losses.{name} does not suit {task} data. Choose from {', '.join(allowed)}."
        )
    if task != RETRIEVAL and terms.keys() <= {*ON_FEATURES, "mimicry"}:
        raise UserError(
            "train.losses has only losses on features, which would leave the head untrained. "
            "Add cross_entropy, or set train.task to retrieval."
        )
    is_taught = not terms.keys().isdisjoint(FROM_TEACHER)
    if has_teacher != is_taught and (is_taught or "js" not in terms):
        raise UserError(
            "A teacher and train.losses.distillation (or mimicry) go together; only one is set."
        )
    return terms
