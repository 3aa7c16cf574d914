"""The plain losses of a classifier: on its labels, and against a teacher's logits."""

from paddle import Tensor

from paddleline.classifiers.data import ClassInfo, Labels, multi_hot
from paddleline.classifiers.model import losses
from paddleline.models.device_tensors import upload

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
