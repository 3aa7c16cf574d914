"""What a model said of each sample of a split, in one form for every kind of classification."""

from collections import Counter
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from paddleline.classifiers.data import ClassInfo, Labels, applies, multi_hot, sigmoid, softmax
from paddleline.data.tensors import Floats

MATRIX_CLASSES = 20


@dataclass(frozen=True)
class Outcomes:
    """Each array has a row per sample."""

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


def outcomes_of(logits: Floats, labels: Labels, info: ClassInfo) -> Outcomes:
    if info.is_multi_label:
        return _multi_label(logits, labels, info)
    scores = softmax(logits / info.temperature)
    rows = np.arange(len(logits))
    return with_one_answer(rows, labels[:, 0], logits.argmax(1), scores.max(1), len(info.classes))


def with_one_answer(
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


def _multi_label(logits: Floats, labels: Labels, info: ClassInfo) -> Outcomes:
    scores = sigmoid(logits)
    answers = applies(logits, info)
    rows = np.arange(len(logits))
    truth = multi_hot(labels, len(info.classes)) > 0
    sureness = np.where(answers, scores, 1 - scores)
    focus = np.where(truth != answers, 1 + sureness, scores).argmax(1)
    claims = scores.ravel(), truth.ravel()
    return Outcomes(rows, truth, answers, focus, sureness[rows, focus], claims)


def confusions(outcomes: Outcomes) -> Counter[tuple[int, int]]:
    """By label and answer. With several labels, each missed one counts against each added one."""
    counts: Counter[tuple[int, int]] = Counter()
    for truth, answers in zip(outcomes.truth, outcomes.answers, strict=True):
        labels, given = (set(np.flatnonzero(mask).tolist()) for mask in (truth, answers))
        counts.update((hit, hit) for hit in labels & given)
        counts.update(product(labels - given, given - labels))
    return counts


def worst_pairs(counts: Counter[tuple[int, int]]) -> list[tuple[int, int, int]]:
    return [(label, answer, n) for (label, answer), n in counts.most_common() if label != answer]


def matrix(counts: Counter[tuple[int, int]], classes: int) -> dict[str, Any]:
    """Of many classes, only those most confused, with each pair side by side."""
    shown = list(range(min(classes, MATRIX_CLASSES)))
    if classes > MATRIX_CLASSES:
        confused = [id_ for label, answer, _ in worst_pairs(counts) for id_ in (label, answer)]
        shown = list(dict.fromkeys(confused + shown))[:MATRIX_CLASSES]
    totals: Counter[int] = Counter()
    for (label, _), count in counts.items():
        totals[label] += count
    rows = [([counts[label, answer] for answer in shown], totals[label]) for label in shown]
    return {"ids": shown, "rows": rows, "is_whole": len(shown) == classes}
