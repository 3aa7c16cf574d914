"""What a few hundred val samples can say about a variant, and how surely."""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist, fmean
from typing import NamedTuple

import numpy as np

from paddleline.config.branches import INT8_SUFFIX
from paddleline.models.metric import ACCURACY, Unit

CONFIDENCE = 0.95
RESAMPLES = 400
_ERRORS_TO_EACH_SIDE = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)

BINS = 10


class Estimate(NamedTuple):
    value: float
    error: float = 0  # standard error

    def chance_above(self, limit: float) -> float:
        if not self.error:
            return float(self.value > limit + 1e-9)
        return 1 - NormalDist(self.value, self.error).cdf(limit)

    def chance_below(self, limit: float) -> float:
        return Estimate(-self.value, self.error).chance_above(-limit)


def share(value: float, samples: int) -> Estimate:
    """An accuracy or a recall. Two imagined samples keep 0% and 100% from claiming certainty."""
    shrunk = (value * samples + 1) / (samples + 2)
    return Estimate(value, math.sqrt(shrunk * (1 - shrunk) / (samples + 2)) if samples else 0)


def paired_interval(ours: Sequence[float], base: Sequence[float]) -> tuple[float, float]:
    """For the mean change over the same samples.

    One imagined sample is added on each side (after Agresti and Min, 2005), so that a small split
    on which no answer changed does not claim certainty.
    """
    changes = np.subtract(ours, base)
    count = len(changes) + 2
    mean = changes.sum() / count
    spread = np.sqrt(((np.square(changes).sum() + 1) / count - mean**2) / count)
    reach = _ERRORS_TO_EACH_SIDE * spread
    return max(float(mean - reach), -1), min(float(mean + reach), 1)


def bootstrap_interval(
    change: float, ours: Sequence[float], base: Sequence[float], samples: int, unit: Unit = ACCURACY
) -> tuple[float, float]:
    """For a score that is no mean accuracy, from two models' scores on the same resamples."""
    span = 100 * unit.point  # of a fraction, its whole range
    tails = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
    low, high = np.quantile(np.subtract(ours, base), tails).tolist() if len(ours) else (-span, span)
    # A score that is no fraction moves with every sample, so its resamples seldom all agree.
    least = (span if unit.is_fraction else span / 10) * least_reach(samples)
    low, high = min(low, change - least), max(high, change + least)
    return (max(low, -1), min(high, 1)) if unit.is_fraction else (low, high)


def least_reach(samples: int) -> float:
    """No interval is narrower than `paired_interval` is where no answer changed."""
    return _ERRORS_TO_EACH_SIDE / (samples + 2)


def resampled_drops(
    reference: str, metrics: Mapping[str, float], resampled: Mapping[str, Sequence[float]]
) -> dict[str, Estimate]:
    """Like `drops`, for a metric that cannot score one sample."""
    found = {}
    for name, metric in metrics.items():
        changes = np.subtract(resampled[reference], resampled[name])
        error = float(changes.std()) if len(changes) else 0
        found[name] = Estimate(metrics[reference] - metric, error)
    return found


def resampled_means(scores: Sequence[float], centre: float) -> list[float]:
    """The bootstrap's means, around `centre`. Every variant gets the same draws."""
    random = np.random.default_rng(0)
    values = np.subtract(scores, fmean(scores) - centre)
    return [float(random.choice(values, len(values)).mean()) for _ in range(RESAMPLES)]


def chance_of_a_better(name: str, resampled: Mapping[str, Sequence[float]]) -> float:
    """The share of the resamples in which another variant is more accurate."""
    if not len(resampled[name]):
        return 0
    best = np.max(list(resampled.values()), axis=0)
    return float(np.mean(best > np.add(resampled[name], 1e-9)))


def mean_chance(name: str, chances: Mapping[str, Sequence[float]]) -> float:
    """A variant's mean chance of being right, unless it is INT8 and that is too good to be true.

    Rounding adds no knowledge. So when INT8 changes a prediction, that counts as a loss, weighted
    by the float model's confidence, even where a few val samples happen to favour the change.
    """
    own = np.asarray(chances[name])
    in_float = np.asarray(chances.get(name.removesuffix(INT8_SUFFIX), own))
    changed = (in_float > 0.5) != (own > 0.5)
    return min(fmean(own), fmean(in_float - changed * abs(2 * in_float - 1)))


def drops(
    reference: str,
    metrics: Mapping[str, float],
    soft_scores: Mapping[str, Sequence[float]],
    are_chances: bool = False,
) -> dict[str, Estimate]:
    """How much of the metric each variant loses against `reference`, on samples like val's.

    A hit or a miss says little of a sample near the boundary, and those decide a comparison. Soft
    scores also count how near it was. They overstate every model's errors by a like factor, which
    is measured over all variants together and taken out. They `are_chances` if they were
    calibrated on these same samples.
    """
    samples = len(soft_scores[reference])
    one_sample = 1 / samples  # keeps the ratio defined where there are no mistakes
    errors = 1 - fmean(metrics.values()) + one_sample
    scale = errors / (1 - fmean(map(fmean, soft_scores.values())) + one_sample)
    if are_chances:
        means = {name: mean_chance(name, soft_scores) for name in metrics}
        parts = {name: _influence(soft_scores[name]) for name in metrics}
    else:
        means = {name: fmean(soft_scores[name]) for name in metrics}
        parts = {name: np.asarray(soft_scores[name]) for name in metrics}
    found = {reference: Estimate(0)}
    for name in metrics.keys() - {reference}:
        spread = scale * np.std(parts[reference] - parts[name])
        error = math.hypot(spread / math.sqrt(samples), one_sample / 2)
        found[name] = Estimate(scale * (means[reference] - means[name]), error)
    return found


def _influence(soft_scores: Sequence[float]) -> np.ndarray:
    """Each sample's part in the mean: its own score, and its pull on the temperature of all."""
    chances = np.clip(soft_scores, 1e-6, 1 - 1e-6)
    margins = np.log(chances / (1 - chances))
    slopes = chances * (1 - chances) * margins
    pulls = (1 - chances) * margins / max(np.mean(slopes * margins), 1e-9)
    influence: np.ndarray = soft_scores + slopes.mean() * pulls
    return influence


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
