"""What a model said of each image, also where it gives an embedding."""

import numpy as np

from paddleline.classes.data.targets import Labels
from paddleline.classes.report import outcomes
from paddleline.data.tensors import Floats
from paddleline.tasks.classification import RETRIEVAL
from paddleline.tasks.classification.data.info import ModelInfo
from paddleline.tasks.classification.metric.retrieval import searches

NEIGHBOURS = 3


def outcomes_of(outputs: Floats, labels: Labels, info: ModelInfo) -> outcomes.Outcomes:
    """In retrieval, an image's answer is the class of its nearest."""
    if info.task != RETRIEVAL:
        return outcomes.outcomes_of(outputs, labels, info)
    parts = []
    for rows, near, _ in searches(outputs, labels):
        nearest = np.argsort(-near, axis=1, kind="stable")[:, : min(NEIGHBOURS, len(labels) - 1)]
        parts.append((rows, nearest.copy(), near.max(1)))
    rows, nearest, cosines = map(np.concatenate, zip(*parts, strict=True))
    truth, found = labels[rows, 0], labels[nearest[:, 0], 0]
    return outcomes.with_one_answer(rows, truth, found, cosines, len(info.classes), nearest)
