"""Where a model errs: between which classes, and at which scores."""

from collections import Counter
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from paddleline.tasks.classification.report.outcomes import Outcomes

MATRIX_CLASSES = 20
BINS = 10


class Bin(NamedTuple):
    score: float
    right: float
    share: float  # of all claims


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


def reliability(scores: np.ndarray, came_true: np.ndarray) -> list[Bin]:
    places = (scores * BINS).astype(int).clip(0, BINS - 1)
    masks = (places == place for place in np.unique(places))
    return [Bin(*(float(x.mean()) for x in (scores[m], came_true[m], m))) for m in masks]


def calibration_error(bins: list[Bin]) -> float:
    return sum(share * abs(score - right) for score, right, share in bins)
