"""The metric of each kind of classification: top-1, mAP, or recall for retrieval."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from paddleline.classifiers.data import Labels, ranked, unit_length
from paddleline.classifiers.metrics import MeanAveragePrecision, TopOne, commonest_share
from paddleline.data.tensors import Floats, Tensors, concatenate
from paddleline.errors import UserError
from paddleline.models.metric import MeanMetric, Metric, Records
from paddleline.tasks.classification import MULTI_LABEL, RETRIEVAL, SINGLE_LABEL
from paddleline.tasks.classification.data.part import ImageClassifierInfo

RECALL_AT = (1, 5, 10)
_PAIRS_AT_ONCE = 10_000_000


class RecallAtOne(MeanMetric):
    name = "recall1"
    title = "recall@1"

    def records(self, outputs: Tensors, targets: Tensors, info: ImageClassifierInfo) -> Records:
        return {"embedding": outputs["logits"], "labels": targets["labels"]}

    def settled(self, records: Records, detailed: bool = True) -> Records:
        """A record for each query, against the whole split as its gallery.

        Resampling then draws queries. Were it to draw images, one could find its own copy.
        """
        queries = []
        for _, similarity, same_class in searches(records["embedding"], records["labels"]):
            nearest = similarity.argmax(1, keepdims=True)
            own = {"hit": np.take_along_axis(same_class, nearest, axis=1)[:, 0]}
            if detailed:
                hits = np.take_along_axis(same_class, ranked(similarity), axis=1)
                precision = hits.cumsum(1) / np.arange(1, hits.shape[1] + 1)
                own["first_hit"] = hits.argmax(1)
                own["average_precision"] = (precision * hits).sum(1) / hits.sum(1)
            queries.append(own)
        return concatenate(queries)

    def sample_scores(self, records: Records) -> np.ndarray:
        return records["hit"].astype(int)

    def figures(self, records: Records, info: ImageClassifierInfo) -> dict[str, Any]:
        recalls = {f"recall{k}": float((records["first_hit"] < k).mean()) for k in RECALL_AT}
        return {**recalls, "map": float(records["average_precision"].mean())}

    def wrong_rows(self, records: Records, info: ImageClassifierInfo) -> np.ndarray:
        missed = []
        for rows, similarity, same_class in searches(records["embedding"], records["labels"]):
            missed.append(rows[~same_class[range(len(rows)), similarity.argmax(1)]])
        return np.concatenate(missed)

    def guessing(self, targets: Tensors) -> float:
        return commonest_share(targets["labels"])


def searches(embeddings: Floats, labels: Labels) -> Iterator[tuple[np.ndarray, Floats, np.ndarray]]:
    """A few queries at a time, with every image's similarity and whether its class is the same."""
    unit = unit_length(embeddings)
    classes = labels[:, 0]
    queries = np.flatnonzero(np.bincount(classes)[classes] > 1)  # the others have nothing to find
    if not len(queries):
        raise UserError("Retrieval cannot be scored: no class has two images in a held-out split.")
    for rows in np.array_split(queries, math.ceil(len(queries) * len(unit) / _PAIRS_AT_ONCE)):
        similarity = unit[rows] @ unit.T
        same_class = classes[rows, None] == classes
        itself = (range(len(rows)), rows)
        similarity[itself] = -np.inf
        same_class[itself] = False
        yield rows, similarity, same_class


PART: dict[str, Metric] = {
    SINGLE_LABEL: TopOne(),
    MULTI_LABEL: MeanAveragePrecision(),
    RETRIEVAL: RecallAtOne(),
}
