"""One class per image."""

from typing import Any

import numpy as np

from paddleline.models.info import ModelInfo
from paddleline.tasks.task import Answer, Floats, Label, Labels, Task, per_class, ranked


class Classification(Task):
    name = "classification"
    metric = "top1"

    def answers(self, logits: Floats, info: ModelInfo, top: int) -> list[Answer]:
        return [
            Answer(labels=[Label(name=info.classes[i], score=float(scores[i])) for i in ids[:top]])
            for scores, ids in zip(softmax(logits), ranked(logits), strict=True)
        ]

    def image_scores(self, logits: Floats, labels: Labels) -> np.ndarray:
        return np.equal(logits.argmax(1), labels[:, 0]).astype(int)

    def evaluate(self, logits: Floats, labels: Labels, info: ModelInfo) -> dict[str, Any]:
        return {
            "top1": _top_k(logits, labels, 1),
            "top5": _top_k(logits, labels, 5),
            "classes": per_class(labels[:, 0], logits.argmax(1), info.classes),
        }


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(1, keepdims=True))
    scores: Floats = odds / odds.sum(1, keepdims=True)
    return scores


def _top_k(logits: Floats, labels: Labels, k: int) -> float:
    return float((ranked(logits)[:, :k] == labels).any(1).mean())
