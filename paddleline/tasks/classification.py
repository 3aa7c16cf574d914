"""One class per image."""

from typing import Any

import numpy as np

from paddleline.tasks.task import Floats, Labels, Task, per_class


class Classification(Task):
    name = "classification"
    metric = "top1"

    def scores(self, logits: Floats) -> Floats:
        odds = np.exp(logits - logits.max(1, keepdims=True))
        scores: Floats = odds / odds.sum(1, keepdims=True)
        return scores

    def measure(self, logits: Floats, labels: Labels) -> float:
        return _top_k(logits, labels, 1)

    def evaluate(self, logits: Floats, labels: Labels, classes: list[str]) -> dict[str, Any]:
        return {
            "top1": _top_k(logits, labels, 1),
            "top5": _top_k(logits, labels, 5),
            "classes": per_class(labels[:, 0], logits.argmax(1), classes),
        }


def _top_k(logits: Floats, labels: Labels, k: int) -> float:
    # INT8 logits often tie. The lower id wins here, as it does in `predict`.
    best = np.argsort(-logits, axis=1, kind="stable")[:, :k]
    return float((best == labels).any(1).mean())
