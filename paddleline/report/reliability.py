"""How often answers of each score are right."""

from typing import NamedTuple

import numpy as np

BINS = 10


class Bin(NamedTuple):
    score: float
    right: float
    share: float  # of all claims


def reliability(scores: np.ndarray, came_true: np.ndarray) -> list[Bin]:
    places = (scores * BINS).astype(int).clip(0, BINS - 1)
    masks = (places == place for place in np.unique(places))
    return [Bin(*(float(x.mean()) for x in (scores[m], came_true[m], m))) for m in masks]


def calibration_error(bins: list[Bin]) -> float:
    return sum(share * abs(score - right) for score, right, share in bins)
