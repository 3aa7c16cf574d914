"""Losses of scores and boxes. Each gives a value for every element, or for every box."""

import numpy as np
import paddle
from paddle import Tensor
from paddle.nn import functional

_TINY = 1e-7


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")


def softmax_entropy(logits: Tensor, classes: np.ndarray) -> Tensor:
    chosen = paddle.to_tensor(classes[..., None])
    return functional.cross_entropy(logits, chosen, reduction="none").squeeze(-1)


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


def generalized_iou(boxes: Tensor, targets: Tensor) -> Tensor:
    """One minus GIoU (Rezatofighi et al., 2019)."""
    low, high = boxes.split(2, axis=-1)
    target_low, target_high = targets.split(2, axis=-1)
    shared = _area((high.minimum(target_high) - low.maximum(target_low)).clip(0))
    union = _area(high - low) + _area(target_high - target_low) - shared
    hull = _area(high.maximum(target_high) - low.minimum(target_low))
    return 1 - shared / (union + _TINY) + (hull - union) / (hull + _TINY)


def binary_divergence(scores: Tensor, targets: Tensor) -> Tensor:
    """Kullback-Leibler, between probabilities."""
    scores, targets = (x.clip(_TINY, 1 - _TINY) for x in (scores, targets))
    others = (1 - targets) * ((1 - targets) / (1 - scores)).log()
    return targets * (targets / scores).log() + others


def _area(sides: Tensor) -> Tensor:
    width, height = sides.unbind(-1)  # the gradient of `prod` divides by them
    return width * height
