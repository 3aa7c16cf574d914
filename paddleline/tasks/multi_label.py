"""Any number of classes per image."""

from typing import Any

import numpy as np

from paddleline.models.info import ModelInfo
from paddleline.tasks.task import (
    NEVER,
    NO_LABEL,
    Answer,
    Floats,
    Label,
    Labels,
    Task,
    per_class,
    ranked,
    threshold_for,
)

EVEN_ODDS = 0.5


class MultiLabel(Task):
    name = "multi_label"
    metric = "map"

    def scores(self, logits: Floats, info: ModelInfo) -> Floats:
        return sigmoid(logits)

    def tuned(
        self, info: ModelInfo, logits: Floats, labels: Labels, precision: float | None = None
    ) -> ModelInfo:
        columns = zip(sigmoid(logits).T, self.targets(labels, len(info.classes)).T, strict=True)
        thresholds = [
            threshold_for(scores, truth, precision) or NEVER if 0 < truth.mean() < 1 else EVEN_ODDS
            for scores, truth in columns
        ]
        return info.model_copy(update={"thresholds": thresholds})

    def answers(self, logits: Floats, info: ModelInfo, top: int) -> list[Answer]:
        """Every class that applies, however many that is."""
        rows = zip(sigmoid(logits), applies(logits, info), ranked(logits), strict=True)
        return [
            Answer(labels=[Label(name=info.classes[i], score=float(p[i])) for i in ids if on[i]])
            for p, on, ids in rows
        ]

    def image_scores(self, logits: Floats, labels: Labels) -> np.ndarray:
        """Each image's part in the mean average precision over the classes that occur."""
        truth = self.targets(labels, logits.shape[1]) > 0
        parts, occurring = np.zeros(len(logits)), np.flatnonzero(truth.any(0))
        for column, has in zip(logits.T[occurring], truth.T[occurring], strict=True):
            own = -column[has]
            hits, found = (
                np.searchsorted(np.sort(among), own, "right") for among in (own, -column)
            )
            parts[has] += hits / found / len(own)
        return parts * len(logits) / max(1, len(occurring))

    def guessing(self, labels: Labels) -> float:
        counts = np.bincount(labels[labels != NO_LABEL])
        return float(counts[counts > 0].mean() / len(labels)) if counts.any() else 0

    def evaluate(self, logits: Floats, labels: Labels, info: ModelInfo) -> dict[str, Any]:
        truth, predicted = self.targets(labels, len(info.classes)) > 0, applies(logits, info)
        return {
            "map": self.measure(logits, labels),
            "hamming": float((truth != predicted).mean()),
            "classes": per_class(truth, predicted, info.classes),
        }


def sigmoid(logits: Floats) -> Floats:
    scores: Floats = np.exp(-np.logaddexp(0, -logits))  # in a form that cannot overflow
    return scores


def applies(logits: Floats, info: ModelInfo) -> np.ndarray:
    return sigmoid(logits) >= np.array(info.thresholds or EVEN_ODDS)
