"""One class per image."""

from typing import Any

import numpy as np

from paddleline.console import warn
from paddleline.models.info import ModelInfo
from paddleline.tasks.task import (
    NEVER,
    Answer,
    Floats,
    Label,
    Labels,
    Task,
    per_class,
    ranked,
    threshold_for,
)


class Classification(Task):
    name = "classification"
    metric = "top1"

    def scores(self, logits: Floats, info: ModelInfo) -> Floats:
        return softmax(logits / info.temperature)

    def tuned(
        self, info: ModelInfo, logits: Floats, labels: Labels, precision: float | None = None
    ) -> ModelInfo:
        info = info.model_copy(update={"temperature": _best_temperature(logits, labels)})
        if precision is None:
            return info
        best, right = self.scores(logits, info).max(1), self.image_scores(logits, labels)
        if (threshold := threshold_for(best, right, precision)) is None:
            warn(f"No threshold reaches a precision of {precision:.1%}, so every answer is unsure.")
        return info.model_copy(update={"unsure_below": threshold or NEVER})

    def answers(self, logits: Floats, info: ModelInfo, top: int) -> list[Answer]:
        answers = []
        for scores, ids in zip(self.scores(logits, info), ranked(logits), strict=True):
            labels = [Label(name=info.classes[i], score=float(scores[i])) for i in ids[:top]]
            answers.append(answer := Answer(labels=labels))
            if info.unsure_below is not None:
                answer["unsure"] = float(scores[ids[0]]) < info.unsure_below
        return answers

    def image_scores(self, logits: Floats, labels: Labels) -> np.ndarray:
        return np.equal(logits.argmax(1), labels[:, 0]).astype(int)

    def soft_scores(self, logits: Floats, labels: Labels, info: ModelInfo) -> np.ndarray:
        """The calibrated chance of the right class against its strongest rival."""
        is_right = labels[:, :1] == np.arange(logits.shape[1])
        margins = logits[is_right] - np.where(is_right, -np.inf, logits).max(1)
        scores: np.ndarray = np.exp(-np.logaddexp(0, -margins / info.temperature))
        return scores

    def evaluate(self, logits: Floats, labels: Labels, info: ModelInfo) -> dict[str, Any]:
        ids = np.arange(len(info.classes))
        return {
            "top1": _top_k(logits, labels, 1),
            "top5": _top_k(logits, labels, 5),
            "classes": per_class(
                labels == ids, logits.argmax(1, keepdims=True) == ids, info.classes
            ),
        }


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(1, keepdims=True))
    scores: Floats = odds / odds.sum(1, keepdims=True)
    return scores


def _top_k(logits: Floats, labels: Labels, k: int) -> float:
    return float((ranked(logits)[:, :k] == labels).any(1).mean())


def _best_temperature(logits: Floats, labels: Labels) -> float:
    """The one with the least cross-entropy (Guo et al., 2017).

    As in Platt's scaling, each label is doubted by one image's worth. Without that, a val split
    with no mistakes would drive every score to 100%.
    """
    from scipy.optimize import minimize_scalar  # deployments go without it
    from scipy.special import logsumexp

    doubt = 1 / (len(logits) + 2)
    own = np.take_along_axis(logits, labels[:, :1], axis=1)[:, 0]
    target = ((1 - doubt) * own + doubt * logits.mean(1)).mean(dtype=float)

    def loss(sharpness: float) -> float:
        return float(
            logsumexp(sharpness * logits.astype(float), axis=1).mean() - sharpness * target
        )

    return round(1 / float(minimize_scalar(loss, bounds=(0.05, 20)).x), 4)
