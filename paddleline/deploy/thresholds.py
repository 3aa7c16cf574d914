"""The score that an answer needs, chosen on val."""

import numpy as np

from paddleline.data.tensors import Floats

NEVER = 2.0  # a threshold that no score reaches


def threshold_for(
    scores: Floats, right: np.ndarray, precision: float | None, wanted: int | None = None
) -> float | None:
    """The lowest that reaches `precision` or, without one, the best for F1.

    `wanted` is how many right answers there are to find, if some have no score. The threshold lies
    midway between two scores, so that another runtime's noise seldom crosses it.
    """
    cuts, places = np.unique(scores.astype(float), return_inverse=True)
    kept = np.bincount(places)[::-1].cumsum()[::-1]  # at or above each cut
    hits = np.bincount(places, right)[::-1].cumsum()[::-1]
    total = right.sum() if wanted is None else wanted
    merit = hits / (kept + total) if precision is None else hits / kept >= precision
    if not merit.any():
        return None
    best = merit.argmax()
    return float(cuts[best] + (cuts[best - 1] if best else 0)) / 2
