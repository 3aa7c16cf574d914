"""Class ids as they are stored, and as losses and metrics read them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from paddleline.data.tensors import Floats

Labels = NDArray[np.int32]  # a row of class ids per sample, padded with NO_LABEL

NO_LABEL = -1


def labels_file(stem: Path, fold: int | None = None) -> Path:
    """Where a teacher gave some of the labels, each fold has those that it gave without it."""
    return stem.with_suffix(".labels.npy" if fold is None else f".fold{fold}.npy")


def padded_labels(ids: Sequence[Sequence[int]]) -> Labels:
    most = max(map(len, ids), default=0)
    labels = np.full((len(ids), max(1, most)), NO_LABEL, np.int32)
    for row, own in enumerate(ids):
        labels[row, : len(own)] = own
    return labels


def multi_hot(labels: Labels, classes: int) -> Floats:
    """A row per sample, with a 1 for each of its classes."""
    rows, columns = np.nonzero(labels != NO_LABEL)
    targets = np.zeros((len(labels), classes), np.float32)
    targets[rows, labels[rows, columns]] = 1
    return targets
