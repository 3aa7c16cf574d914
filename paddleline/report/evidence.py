"""What a few hundred val images can say about a variant, and how surely."""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist, fmean
from typing import NamedTuple

import numpy as np


class Estimate(NamedTuple):
    value: float
    error: float = 0  # standard error

    def chance_above(self, limit: float) -> float:
        if not self.error:
            return float(self.value > limit + 1e-9)
        return 1 - NormalDist(self.value, self.error).cdf(limit)

    def chance_below(self, limit: float) -> float:
        return Estimate(-self.value, self.error).chance_above(-limit)


def share(value: float, images: int) -> Estimate:
    """An accuracy or a recall. Two imagined images keep 0% and 100% from claiming certainty."""
    shrunk = (value * images + 1) / (images + 2)
    return Estimate(value, math.sqrt(shrunk * (1 - shrunk) / (images + 2)) if images else 0)


def drops(
    reference: str, metrics: Mapping[str, float], soft_scores: Mapping[str, Sequence[float]]
) -> dict[str, Estimate]:
    """How much of the metric each variant loses against `reference`, on images like val's.

    A hit or a miss says little of an image near the boundary, and those decide a comparison. Soft
    scores also count how near it was. They overstate every model's errors by a like factor, which
    is measured over all variants together and taken out.
    """
    if not all(map(len, soft_scores.values())):
        return {name: Estimate(metrics[reference] - metric) for name, metric in metrics.items()}
    images = len(soft_scores[reference])
    one_image = 1 / images  # keeps the ratio defined where there are no mistakes
    errors = 1 - fmean(metrics.values()) + one_image
    soft_errors = 1 - np.mean(list(soft_scores.values())) + one_image
    found = {reference: Estimate(0)}
    for name in metrics.keys() - {reference}:
        changes = np.subtract(soft_scores[reference], soft_scores[name]) * errors / soft_errors
        error = math.sqrt(changes.var() / images + (one_image / 2) ** 2)
        found[name] = Estimate(float(changes.mean()), error)
    return found
