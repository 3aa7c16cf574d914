"""The half of a task that needs no Paddle: its labels, the meaning of its outputs, its metrics."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Labels = NDArray[np.int32]  # a row of class ids per image, padded with NO_LABEL

NO_LABEL = -1


class Task(ABC):
    name: str
    metric: str  # the figure by which models are compared; higher is better

    def targets(self, labels: Labels, classes: int) -> Floats:
        """A row per image, with a 1 for each of its classes."""
        rows, columns = np.nonzero(labels != NO_LABEL)
        targets = np.zeros((len(labels), classes), np.float32)
        targets[rows, labels[rows, columns]] = 1
        return targets

    @abstractmethod
    def scores(self, logits: Floats) -> Floats:
        """Each class's probability."""

    @abstractmethod
    def measure(self, logits: Floats, labels: Labels) -> float:
        """The value of `metric`."""

    @abstractmethod
    def evaluate(self, logits: Floats, labels: Labels, classes: list[str]) -> dict[str, Any]:
        """`metric` and the finer figures."""


def per_class(truth: np.ndarray, predicted: np.ndarray, classes: list[str]) -> dict[str, Any]:
    from sklearn.metrics import precision_recall_fscore_support  # deployments go without it

    figures = precision_recall_fscore_support(
        truth, predicted, labels=range(len(classes)), zero_division=0
    )
    return {
        name: {"precision": float(p), "recall": float(r), "f1": float(f), "images": int(n)}
        for name, p, r, f, n in zip(classes, *figures, strict=True)
    }


def within_drop(drop: float, max_drop: float) -> bool:
    return drop <= max_drop + 1e-9  # 0.89 - 0.88 is a hair over 0.01 in floating point
