"""The half of a task that needs no Paddle: its labels, the meaning of its outputs, its metrics."""

from abc import ABC, abstractmethod
from typing import Any, NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

from paddleline.models.info import ModelInfo

Floats = NDArray[np.float32]
Labels = NDArray[np.int32]  # a row of class ids per image, padded with NO_LABEL

NO_LABEL = -1
NEVER = 2.0  # a threshold that no score reaches


class Label(TypedDict):
    name: str
    score: float


class Answer(TypedDict):
    labels: list[Label]  # best first
    unsure: NotRequired[bool]
    embedding: NotRequired[list[float]]


class Task(ABC):
    name: str
    metric: str  # the figure by which models are compared; higher is better

    def targets(self, labels: Labels, classes: int) -> Floats:
        """A row per image, with a 1 for each of its classes."""
        rows, columns = np.nonzero(labels != NO_LABEL)
        targets = np.zeros((len(labels), classes), np.float32)
        targets[rows, labels[rows, columns]] = 1
        return targets

    def tuned(
        self, info: ModelInfo, logits: Floats, labels: Labels, precision: float | None = None
    ) -> ModelInfo:
        """The description, with whatever the task chooses on val."""
        return info

    @abstractmethod
    def scores(self, logits: Floats, info: ModelInfo) -> Floats:
        """Each class's probability, or the embedding at length 1."""

    @abstractmethod
    def answers(self, logits: Floats, info: ModelInfo, top: int) -> list[Answer]:
        """What a user is told of each image."""

    @abstractmethod
    def image_scores(self, logits: Floats, labels: Labels) -> np.ndarray:
        """Figures whose mean is `metric`, by which two models are compared image by image."""

    def soft_scores(self, logits: Floats, labels: Labels, info: ModelInfo) -> np.ndarray:
        """Like `image_scores`, but a near miss counts for something, so their mean is steadier."""
        return self.image_scores(logits, labels)

    def guessing(self, labels: Labels) -> float:
        """`metric` for a model that always answers the commonest class."""
        return float(np.bincount(labels[:, 0]).max() / len(labels))

    def measure(self, logits: Floats, labels: Labels) -> float:
        return float(self.image_scores(logits, labels).mean())

    @abstractmethod
    def evaluate(self, logits: Floats, labels: Labels, info: ModelInfo) -> dict[str, Any]:
        """`metric` and the finer figures."""


def ranked(logits: Floats) -> NDArray[np.intp]:
    return np.argsort(-logits, axis=1, kind="stable")  # in a tie, the lower id wins


def threshold_for(scores: Floats, right: np.ndarray, precision: float | None) -> float | None:
    """The lowest that reaches `precision` or, without one, the best for F1.

    It lies midway between two images' scores, so that another runtime's noise seldom crosses it.
    """
    cuts, places = np.unique(scores.astype(float), return_inverse=True)
    kept, hits = (np.bincount(places, w)[::-1].cumsum()[::-1] for w in (None, right))
    merit = hits / (kept + hits[0]) if precision is None else hits / kept >= precision
    if not merit.any():
        return None
    best = merit.argmax()
    return float(cuts[best] + (cuts[best - 1] if best else 0)) / 2


def per_class(truth: np.ndarray, predicted: np.ndarray, classes: list[str]) -> dict[str, Any]:
    """Of two masks with a row per image. scikit-learn takes longer to import than most stages."""
    counts = np.transpose([(truth & predicted).sum(0), predicted.sum(0), truth.sum(0)])
    return {
        name: {
            "precision": hits / max(given, 1),
            "recall": hits / max(images, 1),
            "f1": 2 * hits / max(given + images, 1),
            "images": images,
        }
        for name, (hits, given, images) in zip(classes, counts.tolist(), strict=True)
    }


def within_drop(drop: float, max_drop: float) -> bool:
    return drop <= max_drop + 1e-9  # 0.89 - 0.88 is a hair over 0.01 in floating point
