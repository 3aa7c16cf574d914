"""What a model said of each image of a split, in one form for every kind of classification."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from paddleline.data.tensors import Floats
from paddleline.tasks.classification import MULTI_LABEL, RETRIEVAL, SINGLE_LABEL
from paddleline.tasks.classification.data.info import ModelInfo
from paddleline.tasks.classification.data.scores import applies, sigmoid, softmax
from paddleline.tasks.classification.data.targets import Labels, multi_hot
from paddleline.tasks.classification.metric.retrieval import searches

NEIGHBOURS = 3


@dataclass(frozen=True)
class Outcomes:
    """Each array has a row per image."""

    rows: np.ndarray  # in the split
    truth: np.ndarray  # a mask over the classes
    answers: np.ndarray  # likewise
    focus: np.ndarray  # the class that the answer, or its worst error, is about
    confidence: np.ndarray  # in that
    claims: tuple[np.ndarray, np.ndarray]  # every score given, and whether it came true
    neighbours: np.ndarray | None = None

    @property
    def wrong(self) -> np.ndarray:
        wrong: np.ndarray = (self.truth != self.answers).any(1)
        return wrong

    def by_confidence(self, mask: np.ndarray) -> list[int]:
        return sorted(np.flatnonzero(mask).tolist(), key=lambda i: -self.confidence[i])


def outcomes_of(outputs: Floats, labels: Labels, info: ModelInfo) -> Outcomes:
    return _READERS[info.task](outputs, labels, info)


def _single_label(logits: Floats, labels: Labels, info: ModelInfo) -> Outcomes:
    scores = softmax(logits / info.temperature)
    rows = np.arange(len(logits))
    return _one_answer(rows, labels[:, 0], logits.argmax(1), scores.max(1), len(info.classes))


def _retrieval(embeddings: Floats, labels: Labels, info: ModelInfo) -> Outcomes:
    """An image's answer is the class of its nearest."""
    parts = []
    for rows, near, _ in searches(embeddings, labels):
        nearest = np.argsort(-near, axis=1, kind="stable")[:, : min(NEIGHBOURS, len(labels) - 1)]
        parts.append((rows, nearest.copy(), near.max(1)))
    rows, nearest, cosines = map(np.concatenate, zip(*parts, strict=True))
    found = labels[nearest[:, 0], 0]
    return _one_answer(rows, labels[rows, 0], found, cosines, len(info.classes), nearest)


def _one_answer(
    rows: np.ndarray,
    label: np.ndarray,
    answer: np.ndarray,
    confidence: np.ndarray,
    classes: int,
    neighbours: np.ndarray | None = None,
) -> Outcomes:
    truth, answers = (ids[:, None] == np.arange(classes) for ids in (label, answer))
    claims = confidence, label == answer
    return Outcomes(rows, truth, answers, answer, confidence, claims, neighbours)


def _multi_label(logits: Floats, labels: Labels, info: ModelInfo) -> Outcomes:
    scores = sigmoid(logits)
    answers = applies(logits, info)
    rows = np.arange(len(logits))
    truth = multi_hot(labels, len(info.classes)) > 0
    sureness = np.where(answers, scores, 1 - scores)
    focus = np.where(truth != answers, 1 + sureness, scores).argmax(1)
    claims = scores.ravel(), truth.ravel()
    return Outcomes(rows, truth, answers, focus, sureness[rows, focus], claims)


_READERS: dict[str, Callable[[Floats, Labels, ModelInfo], Outcomes]] = {
    SINGLE_LABEL: _single_label,
    MULTI_LABEL: _multi_label,
    RETRIEVAL: _retrieval,
}
