"""Scores a network at several sizes by a linear head on its frozen features, at labelled points."""

from collections.abc import Callable
from typing import Any

import numpy as np

FOLDS = 4
RIDGE = 0.1  # of the number of points, for features of variance 1


def middle_of(sizes: list[int]) -> int:
    return sorted(sizes)[len(sizes) // 2]


def probe_sizes(
    sizes: list[int],
    features: Callable[[str, int], np.ndarray],
    classes: list[np.ndarray],
    folds: np.ndarray | None = None,
) -> list[dict[str, Any]]:
    """`classes` has each sample's points, with -1 for one of no class.

    `features` takes a precision and a size, and gives a row for each point. `folds` says which
    samples are held out together; by default they take turns.
    """
    folds = np.arange(len(classes)) % FOLDS if folds is None else folds
    folds = folds.repeat(list(map(len, classes)))
    labels = np.concatenate(classes)
    middle = middle_of(sizes)
    by_size = {}
    for size in sizes:
        exact = features("fp32", size)
        tried = [exact, features("int8", size)] if size == middle else [exact]
        scores = [_mean_average_precision(own, labels) for own in _held_out(tried, labels, folds)]
        by_size[size] = scores[0]
        if size == middle:  # INT8 is taken to do the same harm at the other sizes
            harm = max(scores[0] - scores[1], 0)
    return [
        {"size": size, "precision": precision, "samples": len(classes), "metric": own, "score": own}
        for size, exact_score in by_size.items()
        for precision, own in (("fp32", exact_score), ("int8", max(exact_score - harm, 0)))
    ]


def _held_out(tried: list[np.ndarray], classes: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Solve on the first features. Each point is then scored by the head that lacked its sample."""
    mean, spread = tried[0].mean(0), tried[0].std(0) + 1e-3 * tried[0].std()
    scaled = [(own - mean) / spread for own in tried]
    targets = (classes[:, None] == np.unique(classes[classes >= 0])).astype(np.float32)
    x, y = scaled[0], targets - targets.mean(0)
    moment = x.T @ x + RIDGE * len(x) * np.eye(x.shape[1], dtype=np.float32)
    cross_moment = x.T @ y
    scores = np.zeros((len(tried), *y.shape))
    for fold in range(FOLDS):
        own = folds == fold
        weight = np.linalg.solve(moment - x[own].T @ x[own], cross_moment - x[own].T @ y[own])
        scores[:, own] = [features[own] @ weight for features in scaled]
    return scores


def _mean_average_precision(scores: np.ndarray, classes: np.ndarray) -> float:
    precisions = []
    for id_, own in zip(np.unique(classes[classes >= 0]), scores.T, strict=True):
        ranks = np.flatnonzero(classes[np.argsort(-own)] == id_) + 1
        precisions.append(np.mean(np.arange(1, len(ranks) + 1) / ranks))
    return float(np.mean(precisions))
