"""How far a sample's features lie from those of the training samples.

It is the mean of two cosine distances: to the nearest class's mean, and to the nearest sample. The
directions in which a class varies most say little about scope, so they are damped first.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from paddleline.classes.data.scores import unit_length
from paddleline.classes.data.targets import Labels

MOST_SAMPLES = 1000  # that a bundle keeps the features of
DAMPED_DIRECTIONS = 32
DAMPED_FROM = 4  # times the mean variance of all directions


def kept_rows(labels: Labels) -> np.ndarray:
    """At most `MOST_SAMPLES`, for which the classes take turns."""
    order = np.random.default_rng(0).permutation(len(labels))
    by_class = order[np.argsort(labels[order, 0], kind="stable")]
    classes = labels[by_class, 0]
    turns = np.arange(len(classes)) - np.searchsorted(classes, classes)
    return np.sort(by_class[np.argsort(turns, kind="stable")[:MOST_SAMPLES]])


@dataclass(frozen=True)
class Distance:
    centre: np.ndarray
    directions: np.ndarray  # as columns
    damping: np.ndarray  # each direction as a row, times the share of it that is taken away
    means: np.ndarray  # of the classes. These and the rest are damped, and of length 1.
    samples: np.ndarray
    outsiders: np.ndarray  # samples that are out of scope

    @classmethod
    def to(cls, features: np.ndarray, labels: Labels) -> Self:
        centre = features.mean(0)
        centred = features - centre
        ids, classes = np.unique(labels[:, 0], return_inverse=True)
        means = np.stack([centred[classes == place].mean(0) for place in range(len(ids))])
        _, spreads, axes = np.linalg.svd(centred - means[classes], full_matrices=False)
        variances = np.square(spreads)
        usual = variances.sum() / features.shape[1] or 1
        kept = 1 / np.sqrt(1 + variances[:DAMPED_DIRECTIONS] / (DAMPED_FROM * usual))
        axes = axes[:DAMPED_DIRECTIONS]
        blank = cls(centre, axes.T, (1 - kept[:, None]) * axes, *[features[:0]] * 3)
        return replace(blank, means=blank.damped(means + centre), samples=blank.damped(features))

    def damped(self, features: np.ndarray) -> np.ndarray:
        centred = features - self.centre
        return unit_length(centred - centred @ self.directions @ self.damping)

    def __call__(self, features: np.ndarray, are_the_outsiders: bool = False) -> np.ndarray:
        """A sample that is nearer to an outsider than to any other is farther by the difference.

        If they `are_the_outsiders` themselves, none counts as its own neighbour.
        """
        own = self.damped(features)
        to_mean, to_sample = ((own @ rows.T).max(1) for rows in (self.means, self.samples))
        to_outsiders = own @ self.outsiders.T
        if are_the_outsiders:
            np.fill_diagonal(to_outsiders, -1)
        excess = (to_outsiders.max(1, initial=-1) - to_sample).clip(0)
        distances: np.ndarray = 1 - (to_mean + to_sample) / 2 + excess
        return distances[:, None].astype(np.float32)
