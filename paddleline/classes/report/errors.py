"""Where a model errs: between which classes."""

from collections import Counter
from itertools import product
from typing import Any

import numpy as np

from paddleline.classes.report.outcomes import Outcomes

MATRIX_CLASSES = 20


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
