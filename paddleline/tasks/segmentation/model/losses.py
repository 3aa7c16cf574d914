"""Losses of labelled pixels. Each takes a row for each pixel, and a column for each class."""

import numpy as np
import paddle
from paddle import Tensor


def cross_entropy(
    log_chances: Tensor, classes: np.ndarray, weights: np.ndarray, hardest: float = 1
) -> Tensor:
    """The weighted mean over the `hardest` share of the pixels. `weights` are by class."""
    rows = np.arange(len(classes))
    if hardest < 1:
        order = np.argsort(log_chances.numpy()[rows, classes], kind="stable")
        rows = order[: max(1, round(hardest * len(rows)))]
    shares = np.zeros(log_chances.shape, np.float32)
    shares[rows, classes[rows]] = weights[classes[rows]]
    return -(log_chances * paddle.to_tensor(shares / max(shares.sum(), 1e-12))).sum()


def dice(chances: Tensor, classes: np.ndarray) -> Tensor:
    """One less the soft Dice coefficient, as a mean over the classes that are present."""
    truth = np.eye(chances.shape[1], dtype=np.float32)[classes]
    counts = truth.sum(0)
    shared = (chances * paddle.to_tensor(truth)).sum(0)
    losses = 1 - 2 * shared / (chances.sum(0) + paddle.to_tensor(counts.clip(1)))
    return (losses * paddle.to_tensor(counts.clip(max=1))).sum() / int(np.count_nonzero(counts))


def lovasz(chances: Tensor, classes: np.ndarray) -> Tensor:
    """Lovász-softmax (Berman et al., 2018), a smooth form of one less the mIoU.

    Once the errors are sorted it is linear in them, so only that last product needs a gradient.
    """
    values = chances.numpy().T
    slopes = np.zeros(values.shape, np.float32)
    constant = 0.0
    present = np.unique(classes)
    for id_ in present:
        is_its = classes == id_
        order = np.argsort(-np.abs(is_its - values[id_]))
        ranked = is_its[order]
        ious = (ranked.sum() - ranked.cumsum()) / (ranked.sum() + (~ranked).cumsum())
        weights = -np.diff(ious, prepend=1)
        slopes[id_, order] = np.where(ranked, -weights, weights)
        constant += weights[ranked].sum()
    return ((chances * paddle.to_tensor(slopes.T.copy())).sum() + float(constant)) / len(present)
