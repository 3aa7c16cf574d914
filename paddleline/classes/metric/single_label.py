"""One class per sample."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from paddleline.classes.data.info import ClassInfo
from paddleline.classes.data.scores import ranked, sigmoid
from paddleline.classes.metric.per_class import commonest_share, per_class
from paddleline.data.tensors import Tensors
from paddleline.models.metric import MeanMetric, Records, Tally


class TopOne(MeanMetric):
    name = "top1"
    title = "top-1"
    gives_chances = True

    def records(self, outputs: Tensors, targets: Tensors, info: ClassInfo) -> Records:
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

    def figures(self, records: Records, info: ClassInfo) -> dict[str, Any]:
        ids = np.arange(len(info.classes))
        truth = records["label"][:, None] == ids
        predicted = records["answer"][:, None] == ids
        return {
            "top1": self.score(records),
            "top5": float((records["rank"] < 5).mean()),
            "classes": per_class(truth, predicted, info.classes),
        }

    def tallies(self, records: Records, info: ClassInfo) -> Iterator[Tally]:
        for id_ in range(len(info.classes)):
            answers, truths = records["answer"] == id_, records["label"] == id_
            yield Tally(answers & truths, answers, truths)

    def guessing(self, targets: Tensors) -> float:
        return commonest_share(targets["labels"])
