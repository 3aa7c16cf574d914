"""The kernel inception distance (Bińkowski et al., 2018), and the variety of generated images."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from paddleline.data.tensors import Floats
from paddleline.errors import UserError

SCALE = 1000  # as papers quote it
BLOCK = 1000  # images of each kind that are compared at once, which keeps the cost linear


class Groups(NamedTuple):
    """By sample and group, such as a class: made images meet the real ones of their group."""

    made: np.ndarray
    real: np.ndarray


def kid_terms(made: Floats, real: Floats, groups: Groups | None = None) -> np.ndarray:
    """Each sample's jackknife pseudo-value. Their mean is the KID, and their spread its error."""
    terms = np.zeros(len(made))
    for weight, ours, theirs in _comparisons(len(made), groups):
        x, y = made[ours].astype(float), real[theirs].astype(float)
        across = _kernel(x, y)
        by_made, by_real = _within(x) - across.mean(1), _within(y) - across.mean(0)
        terms += weight * (by_made.mean() + by_real.mean())
        for rows, own in ((ours, by_made), (theirs, by_real)):
            terms[rows] += weight * 2 * (own - own.mean()) * len(made) / len(rows)
    return SCALE * terms


def variety_terms(made: Floats, real: Floats, groups: Groups | None = None) -> np.ndarray:
    """Their mean is the variance of the made images' features, as a share of the real ones'."""
    terms, usual = np.zeros(len(made)), 0
    for weight, ours, theirs in _comparisons(len(made), groups):
        squares = np.square(made[ours] - made[ours].mean(0)).sum(1)
        terms[ours] += weight * squares * len(made) / (len(ours) - 1)
        usual += weight * real[theirs].var(0, ddof=1).sum()
    return terms / (usual or 1)


def _comparisons(
    count: int, groups: Groups | None
) -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
    """Each block's weight, and its rows of made and of real images."""
    if count < 2:
        raise UserError("KID compares sets of images, so it needs at least two.")
    columns = zip(groups.made.T, groups.real.T, strict=True) if groups else ()
    pairs = [(ours.nonzero()[0], theirs.nonzero()[0]) for ours, theirs in columns]
    pairs = [pair for pair in pairs if min(map(len, pair)) > 1]
    pairs = pairs or [(np.arange(count), np.arange(count))]
    compared = sum(len(ours) for ours, _ in pairs)
    for ours, theirs in pairs:
        blocks = math.ceil(min(len(ours), len(theirs)) / BLOCK)
        for number in range(blocks):  # in turns, as files are often sorted by their content
            own = ours[number::blocks][: 2 * BLOCK]
            yield len(ours) / compared / blocks, own, theirs[number::blocks][: 2 * BLOCK]


def _kernel(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    products: np.ndarray = x @ y.T / x.shape[1] + 1
    return products * products * products


def _within(x: np.ndarray) -> np.ndarray:
    """Each row's mean kernel with the others."""
    kernel = _kernel(x, x)
    return np.divide(kernel.sum(1) - kernel.diagonal(), len(x) - 1)
