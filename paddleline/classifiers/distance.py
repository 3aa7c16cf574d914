"""How far a sample's features lie from those of the training samples.

Kernel ridge regression learns their one-hot classes. Far from all samples its outputs fall to zero,
so the distance is one minus the largest output. On unseen classes of texts and of photos, that
catches up to 13 points more than cosine distances to the nearest sample and the nearest mean.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from paddleline.classifiers.data import Labels, unit_length

MOST_SAMPLES = 1000  # that a bundle keeps the features of
DAMPED_DIRECTIONS = 32
DAMPED_FROM = 4  # times the mean variance of all directions
SHARPNESS = 3  # of the kernel. From 2 to 4 it hardly matters.
RIDGE = 0.1


def kept_rows(labels: Labels) -> np.ndarray:
    """At most `MOST_SAMPLES`, for which the classes take turns."""
    order = np.random.default_rng(0).permutation(len(labels))
    by_class = order[np.argsort(labels[order, 0], kind="stable")]
    classes = labels[by_class, 0]
    turns = np.arange(len(classes)) - np.searchsorted(classes, classes)
    return np.sort(by_class[np.argsort(turns, kind="stable")[:MOST_SAMPLES]])


@dataclass(frozen=True)
class Whitening:
    """Centres features, and damps the directions in which a class varies most."""

    centre: np.ndarray
    directions: np.ndarray  # as columns
    damping: np.ndarray  # each direction as a row, times the share of it that is taken away

    @classmethod
    def of(cls, features: np.ndarray, one_hot: np.ndarray) -> Self:
        means = one_hot.T @ features / one_hot.sum(0)[:, None]
        _, spreads, axes = np.linalg.svd(features - one_hot @ means, full_matrices=False)
        variances = np.square(spreads)
        usual = variances.sum() / features.shape[1] or 1
        kept = 1 / np.sqrt(1 + variances[:DAMPED_DIRECTIONS] / (DAMPED_FROM * usual))
        axes = axes[:DAMPED_DIRECTIONS]
        return cls(features.mean(0), axes.T, (1 - kept[:, None]) * axes)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Each row comes out at length 1."""
        centred = features - self.centre
        return unit_length(centred - centred @ self.directions @ self.damping)


@dataclass(frozen=True)
class Distance:
    whitening: Whitening
    samples: np.ndarray  # whitened
    weights: np.ndarray  # of each sample, for each class
    of_outsiders: np.ndarray  # each one's distance, from a fit that left it out

    @classmethod
    def to(cls, features: np.ndarray, labels: Labels, outsiders: np.ndarray | None = None) -> Self:
        """`outsiders` are the features of samples that are out of scope. They have no class."""
        one_hot = (labels[:, :1] == np.unique(labels[:, 0])).astype(float)
        whitening = Whitening.of(features, one_hot)
        samples = whitening(features if outsiders is None else np.vstack([features, outsiders]))
        inverse = np.linalg.inv(_kernel(samples, samples) + RIDGE * np.eye(len(samples)))
        weights = inverse[:, : len(features)] @ one_hot
        left_out = (-weights / inverse.diagonal()[:, None])[len(features) :]
        return cls(whitening, samples, weights, 1 - left_out.max(1))

    def __call__(self, features: np.ndarray) -> np.ndarray:
        by_class = _kernel(self.whitening(features), self.samples) @ self.weights
        distances: np.ndarray = 1 - by_class.max(1, keepdims=True)
        return distances.astype(np.float32)


def _kernel(rows: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """The Gaussian one, for rows of length 1."""
    similarities: np.ndarray = np.exp(SHARPNESS * (rows @ samples.T - 1))
    return similarities
