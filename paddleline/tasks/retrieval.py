"""An embedding per image, near those of its class. Each held-out image searches the others."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from paddleline.errors import UserError
from paddleline.models.info import ModelInfo
from paddleline.tasks.task import Answer, Floats, Labels, Task, ranked

RECALL_AT = (1, 5, 10)
_PAIRS_AT_ONCE = 10_000_000


class Retrieval(Task):
    name = "retrieval"
    metric = "recall1"

    def scores(self, logits: Floats, info: ModelInfo) -> Floats:
        return unit_length(logits)

    def answers(self, logits: Floats, info: ModelInfo, top: int) -> list[Answer]:
        return [Answer(labels=[], embedding=row.tolist()) for row in unit_length(logits)]

    def image_scores(self, logits: Floats, labels: Labels) -> np.ndarray:
        found = searches(logits, labels)
        hits = [same[range(len(rows)), near.argmax(1)] for rows, near, same in found]
        return np.concatenate(hits).astype(int)

    def evaluate(self, logits: Floats, labels: Labels, info: ModelInfo) -> dict[str, Any]:
        first_hits, precisions = [], []
        for _, near, same in searches(logits, labels):
            hits = np.take_along_axis(same, ranked(near), axis=1)
            first_hits.append(hits.argmax(1))
            precision = hits.cumsum(1) / np.arange(1, hits.shape[1] + 1)
            precisions.append((precision * hits).sum(1) / hits.sum(1))
        ranks = np.concatenate(first_hits)
        recalls = {f"recall{k}": float((ranks < k).mean()) for k in RECALL_AT}
        return {**recalls, "map": float(np.concatenate(precisions).mean())}


def unit_length(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return unit


def searches(embeddings: Floats, labels: Labels) -> Iterator[tuple[np.ndarray, Floats, np.ndarray]]:
    """A few queries at a time, with every image's similarity and whether its class is the same."""
    unit, classes = unit_length(embeddings), labels[:, 0]
    queries = np.flatnonzero(np.bincount(classes)[classes] > 1)  # the others have nothing to find
    if not len(queries):
        raise UserError("Retrieval cannot be scored: no class has two images in a held-out split.")
    for rows in np.array_split(queries, -(-len(queries) * len(unit) // _PAIRS_AT_ONCE)):
        near, same = unit[rows] @ unit.T, classes[rows, None] == classes
        near[range(len(rows)), rows], same[range(len(rows)), rows] = -np.inf, False
        yield rows, near, same
