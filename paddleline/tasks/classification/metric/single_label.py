"""One class per image."""

from typing import Any

import numpy as np

from paddleline.data.tensors import Tensors
from paddleline.models.metric import MeanMetric, Records
from paddleline.tasks.classification.data.info import ModelInfo
from paddleline.tasks.classification.data.scores import ranked, sigmoid
from paddleline.tasks.classification.metric.classes import commonest_share, per_class


class TopOne(MeanMetric):
    name = "top1"
    title = "top-1"

    def records(self, outputs: Tensors, targets: Tensors, info: ModelInfo) -> Records:
        logits = outputs["logits"]
        label = targets["labels"][:, :1]
        is_right = label == np.arange(logits.shape[1])
        order = ranked(logits)
        margin = logits[is_right] - np.where(is_right, -np.inf, logits).max(1)
        return {
            "label": label[:, 0],
            "answer": order[:, 0],
            "rank": (order == label).argmax(1),  # of the right class, from 0
            "margin": margin / info.temperature,  # of the right class over its strongest rival
        }

    def sample_scores(self, records: Records) -> np.ndarray:
        return np.equal(records["rank"], 0).astype(int)

    def soft_scores(self, records: Records) -> np.ndarray:
        """The calibrated chance of the right class against its strongest rival."""
        return sigmoid(records["margin"])

    def figures(self, records: Records, info: ModelInfo) -> dict[str, Any]:
        ids = np.arange(len(info.classes))
        truth = records["label"][:, None] == ids
        predicted = records["answer"][:, None] == ids
        return {
            "top1": self.score(records),
            "top5": float((records["rank"] < 5).mean()),
            "classes": per_class(truth, predicted, info.classes),
        }

    def guessing(self, targets: Tensors) -> float:
        return commonest_share(targets["labels"])
