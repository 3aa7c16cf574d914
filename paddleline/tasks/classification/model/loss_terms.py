"""Which losses each kind of classification takes."""

from paddleline.errors import UserError
from paddleline.tasks.classification import MULTI_LABEL, RETRIEVAL, SINGLE_LABEL
from paddleline.tasks.classification.model.loss_params import (
    ArcFace,
    CrossEntropy,
    Distillation,
    LossParams,
    Term,
)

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
