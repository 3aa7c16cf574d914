"""The half of each task that needs Paddle: which losses it takes, and how it is taught."""

from collections.abc import Callable
from typing import NamedTuple

from paddle import Tensor

from paddleline.config.losses import ArcFace, CrossEntropy, Distillation, LossParams, Term
from paddleline.errors import UserError
from paddleline.tasks.classification import Classification
from paddleline.tasks.multi_label import MultiLabel
from paddleline.tasks.retrieval import Retrieval
from paddleline.training import losses

ON_LOGITS = ("cross_entropy", "bce", "focal", "js")
ON_FEATURES = ("triplet", "center", "arcface", "circle")
FROM_TEACHER = ("distillation", "mimicry")


class TaskTraining(NamedTuple):
    usual: dict[str, Term]
    allowed: tuple[str, ...]
    distill: Callable[[Tensor, Tensor, float, bool], Tensor]
    outputs_are_classes: bool = True


TRAINING = {
    Classification.name: TaskTraining(
        {"cross_entropy": CrossEntropy()}, (*ON_LOGITS, *ON_FEATURES), losses.distillation
    ),
    MultiLabel.name: TaskTraining({"bce": Term()}, ("bce", "focal"), losses.binary_distillation),
    Retrieval.name: TaskTraining(
        {"arcface": ArcFace()}, (*ON_LOGITS, *ON_FEATURES), losses.similarity_distillation, False
    ),
}


def loss_terms(task: str, params: LossParams, has_teacher: bool) -> dict[str, Term]:
    """The named terms or, if there are none, the task's own and distillation from any teacher."""
    training = TRAINING[task]
    if not (terms := params.terms):
        return {**training.usual, **({"distillation": Distillation()} if has_teacher else {})}
    for name in terms.keys() - {*training.allowed, *FROM_TEACHER}:
        allowed = ", ".join(training.allowed)
        raise UserError(f"train.losses.{name} does not suit {task} data. Choose from {allowed}.")
    if training.outputs_are_classes and terms.keys() <= {*ON_FEATURES, "mimicry"}:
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
