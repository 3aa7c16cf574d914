"""The plain losses of a classifier: on its labels, and against a teacher's logits."""

import numpy as np
from paddle import Tensor

from paddleline.classes.data.info import ClassInfo
from paddleline.classes.data.targets import Labels, multi_hot
from paddleline.classes.model import losses
from paddleline.classes.model.ridge import RIDGES, Ridge, Solution
from paddleline.training.devices import upload

TEMPERATURE = 2


def label_loss(logits: Tensor, labels: Labels, info: ClassInfo, smoothing: float) -> Tensor:
    targets = upload(multi_hot(labels, len(info.classes)))
    if info.is_multi_label:  # summed over classes, like cross-entropy
        return len(info.classes) * losses.binary_cross_entropy(logits.astype("float32"), targets)
    return losses.cross_entropy(logits.astype("float32"), targets, smoothing)


def logit_divergence(logits: Tensor, teacher: Tensor, info: ClassInfo) -> Tensor:
    pair = logits.astype("float32"), teacher.astype("float32")
    if info.is_multi_label:
        return len(info.classes) * losses.binary_distillation(*pair, TEMPERATURE, symmetric=False)
    return losses.distillation(*pair, TEMPERATURE, symmetric=False)


def solved_head(
    features: np.ndarray,
    labels: Labels,
    classes: int,
    multi_label: bool,
    ridges: np.ndarray = RIDGES,
) -> Solution:
    """A linear layer from these features to logits."""
    targets = multi_hot(labels, classes)
    ridge = Ridge(features)
    if not multi_label:
        return ridge.classifier(targets, ridges)
    # Near even odds, a logit is four times a share's distance from a half.
    return ridge.regression(4 * targets - 2, ridges)
