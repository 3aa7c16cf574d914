"""How well a linear probe tells two classes apart, with and without an augmentation."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

FOLDS = 5
RIDGE = 0.3  # in units of the features' mean squared length
RIVALS = 2  # of each class: those that the probe takes it for most
LEAST_SAMPLES = 6  # on each side of a pair
REST = -1  # in place of a second class: the samples that lack the first


class Pair(NamedTuple):
    """Two classes, and the chance that the probe ranks a sample of each rightly: the AUC."""

    classes: tuple[int, int]
    plain: float
    changed: float
    unprepared: float  # on the changed views, by the probe that has learned only plain ones
    changed_error: float  # standard errors
    loss_error: float


def pairs_of(kernel: np.ndarray, truth: np.ndarray, images: np.ndarray) -> Iterator[Pair]:
    """`kernel` is of the plain views and then the changed ones. `truth` has a row per sample.

    One probe learns the plain views. Another learns both, as training would. Each is scored on
    images that it has not seen.
    """
    count = len(truth)
    _, numbers = np.unique(images, return_inverse=True)
    folds = np.random.default_rng(0).permutation(numbers.max() + 1)[numbers] % FOLDS
    folds = np.tile(folds, 2)
    plain, unprepared = np.split(_held_out(kernel, truth, folds), 2)
    changed = _held_out(kernel, np.tile(truth, (2, 1)), folds)[count:]
    for a, b in _hardest(changed, truth):
        first = truth[:, a] & (True if b == REST else ~truth[:, b])
        second = ~truth[:, a] & (True if b == REST else truth[:, b])
        if min(first.sum(), second.sum()) >= LEAST_SAMPLES:
            scores = plain, changed, unprepared
            margins = (own[:, a] - (0 if b == REST else own[:, b]) for own in scores)
            before, after, other = (1.0 * (own[first, None] > own[second]) for own in margins)
            errors = _error(after), _error(before - after)
            yield Pair((a, b), before.mean(), after.mean(), other.mean(), *errors)


def _held_out(kernel: np.ndarray, truth: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Kernel ridge regression on as many rows as `truth` has. Every row is predicted."""
    count = len(truth)
    square = kernel[:count, :count]
    inverse = np.linalg.inv(square + RIDGE * (square.diagonal().mean() or 1) * np.eye(count))
    weights = inverse @ (truth - truth.mean(0))
    outputs = np.empty((len(kernel), truth.shape[1]))
    for fold in np.unique(folds):
        own = np.flatnonzero(folds[:count] == fold)
        # The weights of a fit without this fold follow from the one inverse.
        without = weights - inverse[:, own] @ np.linalg.solve(
            inverse[np.ix_(own, own)], weights[own]
        )
        outputs[folds == fold] = kernel[folds == fold, :count] @ without
    return outputs


def _hardest(scores: np.ndarray, truth: np.ndarray) -> list[tuple[int, int]]:
    present = np.flatnonzero(truth.sum(0) >= LEAST_SAMPLES).tolist()
    pairs = set()
    for own in present:
        others = np.array([other for other in present if other != own], int)
        rivals = others[np.argsort(-scores[truth[:, own]].mean(0)[others])[:RIVALS]]
        pairs |= {(min(own, rival), max(own, rival)) for rival in rivals.tolist()}
    has_several = (truth.sum(1) != 1).any()
    return sorted(pairs) + [(own, REST) for own in present if has_several]


def _error(wins: np.ndarray) -> float:
    """Of the mean of a table with a sample on each row and each column (DeLong et al., 1988)."""
    return float(np.sqrt(sum(wins.mean(axis).var() / wins.shape[1 - axis] for axis in (0, 1))))
