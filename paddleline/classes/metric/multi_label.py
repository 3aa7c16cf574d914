"""Any number of classes per sample."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from paddleline.classes.data.info import ClassInfo
from paddleline.classes.data.scores import applies
from paddleline.classes.data.targets import NO_LABEL, multi_hot
from paddleline.classes.metric.per_class import per_class
from paddleline.data.tensors import Tensors
from paddleline.models.metric import Metric, Records, Tally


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
