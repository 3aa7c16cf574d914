"""Whether a new model answers worse for any one class, beyond chance, at its own thresholds."""

from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

import numpy as np

from paddleline.models.metric import Tally
from paddleline.report.evidence import CONFIDENCE, least_reach

Ratio = tuple[np.ndarray, np.ndarray]  # each sample's part in the numerator and the denominator


def class_regressions(
    old: Mapping[str, Tally], new: Mapping[str, Tally], max_drop: float
) -> list[dict[str, Any]]:
    """The worst figure of each class that has one. Both are by the classes' shared names."""
    names = [name for name in new if name in old and new[name].truths.any()]
    # Chance has a try at each class's recall and its precision (Bonferroni).
    errors = NormalDist().inv_cdf(1 - (1 - CONFIDENCE) / (2 * max(len(names), 1)))
    found = []
    for name in names:
        before, after = _ratios(old[name]), _ratios(new[name])
        # A model that gives up a little recall for much precision, or the reverse, is no worse.
        gain = _value(after.pop("f1")) - _value(before.pop("f1"))
        least = least_reach(int(np.count_nonzero(new[name].truths)))
        lost: list[dict[str, Any]] = []
        for figure in after:
            was, now = _value(before[figure]), _value(after[figure])
            reach = max(errors * _error(before[figure], after[figure]), least)
            is_real = was - now - reach > max_drop
            if is_real and gain < (was - now if figure != "precision" else 0):
                lost.append({"class": name, "figure": figure, "old": was, "new": now})
        found += sorted(lost, key=lambda own: own["new"] - own["old"])[:1]
    return found


def _ratios(tally: Tally) -> dict[str, Ratio]:
    hits, answers, truths = (own.astype(float) for own in tally)
    return {
        "recall": (hits, truths),
        "answered": (np.minimum(answers, truths).clip(max=1), truths.clip(max=1)),
        "precision": (hits, answers),
        "f1": (2 * hits, answers + truths),
    }


def _value(ratio: Ratio) -> float:
    return float(ratio[0].sum() / max(ratio[1].sum(), 1))


def _error(before: Ratio, after: Ratio) -> float:
    """Of the change, paired by sample, if the two models were really alike."""
    if not (before[1].any() and after[1].any()):
        return np.inf
    pooled = (before[0] + after[0]).sum() / (before[1] + after[1]).sum()
    first, second = ((top - pooled * bottom) / bottom.sum() for top, bottom in (before, after))
    return float(np.linalg.norm(second - first))
