"""The half of each task that needs Paddle. Targets are soft, so mixed images need nothing more."""

import paddle
from paddle.nn import functional

from paddleline.tasks.classification import Classification
from paddleline.tasks.multi_label import MultiLabel


def cross_entropy(logits: paddle.Tensor, targets: paddle.Tensor, smoothing: float) -> paddle.Tensor:
    targets = (1 - smoothing) * targets + smoothing / targets.shape[1]
    return -(targets * functional.log_softmax(logits)).sum(1).mean()


def binary_cross_entropy(
    logits: paddle.Tensor, targets: paddle.Tensor, smoothing: float
) -> paddle.Tensor:
    targets = (1 - smoothing) * targets + smoothing / 2
    return functional.binary_cross_entropy_with_logits(logits, targets)


LOSSES = {Classification.name: cross_entropy, MultiLabel.name: binary_cross_entropy}
