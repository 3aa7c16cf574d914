"""Top-1 accuracy for one class per sample, and mean average precision for any number.

scikit-learn has both. But it takes about a second to import, which every stage that scores would
pay, and it does not give each sample's part in the score, which paired intervals need.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from paddleline.classifiers.data import (
    NO_LABEL,
    ClassInfo,
    Labels,
    applies,
    multi_hot,
    ranked,
    sigmoid,
)
from paddleline.data.tensors import Tensors
from paddleline.models.metric import MeanMetric, Metric, Records, Tally


def per_class(truth: np.ndarray, predicted: np.ndarray, classes: list[str]) -> dict[str, Any]:
    """Of two masks with a row per sample."""
    counts = np.transpose([(truth & predicted).sum(0), predicted.sum(0), truth.sum(0)])
    return {
        name: {
            "precision": hits / max(given, 1),
            "recall": hits / max(images, 1),
            "f1": 2 * hits / max(given + images, 1),
            "images": images,
            "answers": given,
        }
        for name, (hits, given, images) in zip(classes, counts.tolist(), strict=True)
    }


def commonest_share(labels: Labels) -> float:
    return float(np.bincount(labels[:, 0]).max() / len(labels))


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


class MeanAveragePrecision(Metric):
    """Over the classes that occur."""

    name = "map"
    title = "mAP"

    def records(self, outputs: Tensors, targets: Tensors, info: ClassInfo) -> Records:
        logits = outputs["logits"]
        return {"logits": logits, "truth": multi_hot(targets["labels"], logits.shape[1]) > 0}

    def score(self, records: Records) -> float:
        return float(self.sample_scores(records).mean())

    def sample_scores(self, records: Records) -> np.ndarray:
        logits, truth = records["logits"], records["truth"]
        occurring = np.flatnonzero(truth.any(0))
        parts = np.zeros(len(logits))
        for column, has_class in zip(-logits.T[occurring], truth.T[occurring], strict=True):
            own = column[has_class]
            hits = np.searchsorted(np.sort(own), own, "right")
            found = np.searchsorted(np.sort(column), own, "right")
            parts[has_class] += hits / found / len(own)
        return parts * len(logits) / max(1, len(occurring))

    def figures(self, records: Records, info: ClassInfo) -> dict[str, Any]:
        predicted = applies(records["logits"], info)
        return {
            "map": self.score(records),
            "hamming": float((records["truth"] != predicted).mean()),
            "classes": per_class(records["truth"], predicted, info.classes),
        }

    def tallies(self, records: Records, info: ClassInfo) -> Iterator[Tally]:
        for answers, truths in zip(
            applies(records["logits"], info).T, records["truth"].T, strict=True
        ):
            yield Tally(answers & truths, answers, truths)

    def wrong_rows(self, records: Records, info: ClassInfo) -> np.ndarray:
        return np.flatnonzero((records["truth"] != applies(records["logits"], info)).any(1))

    def guessing(self, targets: Tensors) -> float:
        labels = targets["labels"]
        counts = np.bincount(labels[labels != NO_LABEL])
        return float(counts[counts > 0].mean() / len(labels)) if counts.any() else 0
