"""Losses of scores and boxes. Each gives a value for every element, or for every box."""

import paddle
from paddle import Tensor
from paddle.nn import functional

_TINY = 1e-7


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")


def softmax_entropy(logits: Tensor, classes: Tensor) -> Tensor:
    return functional.cross_entropy(logits, classes.unsqueeze(-1), reduction="none").squeeze(-1)


def focal(logits: Tensor, targets: Tensor, alpha: float = 0.25) -> Tensor:
    """Lin et al., 2017, with their gamma of 2."""
    return quality_focal(logits, targets) * (targets * (2 * alpha - 1) + (1 - alpha))


def quality_focal(logits: Tensor, targets: Tensor) -> Tensor:
    """For targets between 0 and 1, such as a box's IoU (Li et al., 2020)."""
    return cross_entropy(logits, targets) * (functional.sigmoid(logits) - targets).square()


def varifocal(logits: Tensor, targets: Tensor, alpha: float = 0.75) -> Tensor:
    """Only negatives are damped; positives count by their quality (Zhang et al., 2021)."""
    weights = paddle.where(targets > 0, targets, alpha * functional.sigmoid(logits).square())
    return cross_entropy(logits, targets) * weights


def distribution_focal(logits: Tensor, distances: Tensor) -> Tensor:
    """The last axis of `logits` is over whole distances. The nearest two share each target."""
    bins = paddle.arange(logits.shape[-1], dtype=logits.dtype)
    shares = (1 - (distances.clip(0, logits.shape[-1] - 1).unsqueeze(-1) - bins).abs()).clip(0)
    return -(shares * functional.log_softmax(logits)).sum(-1).mean(-1)


def smooth_l1(values: Tensor, targets: Tensor, beta: float) -> Tensor:
    errors = (values - targets).abs()
    return paddle.where(errors < beta, errors.square() / (2 * beta), errors - beta / 2).sum(-1)


def iou(boxes: Tensor, others: Tensor) -> Tensor:
    """It broadcasts over all axes but the last."""
    shared, union = _shared_and_union(boxes.unbind(-1), others.unbind(-1))
    return shared / union.clip(1e-12)


def generalized_iou(boxes: Tensor, targets: Tensor) -> Tensor:
    """One minus GIoU (Rezatofighi et al., 2019)."""
    a, b = boxes.unbind(-1), targets.unbind(-1)
    shared, union = _shared_and_union(a, b)
    hull = _area([a[0].minimum(b[0]), a[1].minimum(b[1]), a[2].maximum(b[2]), a[3].maximum(b[3])])
    return 1 - shared / (union + _TINY) + (hull - union) / (hull + _TINY)


def binary_divergence(scores: Tensor, targets: Tensor) -> Tensor:
    """Kullback-Leibler, between probabilities."""
    scores, targets = (x.clip(_TINY, 1 - _TINY) for x in (scores, targets))
    others = (1 - targets) * ((1 - targets) / (1 - scores)).log()
    return targets * (targets / scores).log() + others


def _shared_and_union(a: list[Tensor], b: list[Tensor]) -> tuple[Tensor, Tensor]:
    """Of two boxes, each given as its four coordinates."""
    width, height = ((a[i + 2].minimum(b[i + 2]) - a[i].maximum(b[i])).clip(0) for i in (0, 1))
    shared = width * height
    return shared, _area(a) + _area(b) - shared


def _area(box: list[Tensor]) -> Tensor:
    return (box[2] - box[0]) * (box[3] - box[1])
