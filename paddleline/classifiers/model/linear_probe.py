"""Linear heads for fixed features: by ridge regression, and by logistic regression."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from paddleline.classifiers.data import ClassInfo, Labels, multi_hot

RIDGES = np.logspace(-2, 2, 9)  # in units of the features' mean squared length

# scikit-learn's C, for features of mean squared length 1. From 10 to 100 it hardly matters.
INVERSE_PENALTY = 30
ITERATIONS = 200


@dataclass(frozen=True)
class Linear:
    weight: np.ndarray
    bias: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        outputs: np.ndarray = features @ self.weight + self.bias
        return outputs

    def weights_of(self, layer: str) -> dict[str, np.ndarray]:
        """As a model takes them, for its linear layer of that name."""
        solved = {f"{layer}.weight": self.weight, f"{layer}.bias": self.bias}
        return {key: values.astype(np.float32) for key, values in solved.items()}


@dataclass(frozen=True)
class Solution(Linear):
    held_out: np.ndarray

    def scaled(self, factor: float) -> "Solution":
        return Solution(factor * self.weight, factor * self.bias, factor * self.held_out)


class Ridge:
    """Decomposes the features once, and then solves for any targets.

    scikit-learn's RidgeCV took over three times as long, on 2,000 samples of 1,280 features.
    """

    def __init__(self, features: np.ndarray) -> None:
        self._centre = features.mean(0, dtype=float)
        self._features = features - self._centre
        rows, columns = features.shape
        # Decompose the smaller Gram matrix, which is several times quicker than an SVD.
        if rows <= columns:
            self._eigenvalues, self._left = np.linalg.eigh(self._features @ self._features.T)
        else:
            self._eigenvalues, right = np.linalg.eigh(self._features.T @ self._features)
            self._left = self._features @ right / np.sqrt(self._eigenvalues.clip(1e-12))
        self._eigenvalues = self._eigenvalues.clip(0)

    def regression(self, targets: np.ndarray, ridges: np.ndarray = RIDGES) -> Solution:
        """Solve with the ridge that has the least squared error on rows left out."""
        errors = [np.square(outputs - targets).sum() for outputs in self._held_out(targets, ridges)]
        return self._solve(targets, ridges[np.argmin(errors)])

    def classifier(self, targets: np.ndarray, ridges: np.ndarray = RIDGES) -> Solution:
        """Solve for one-hot targets, with the ridge and logit scale of least cross-entropy."""
        candidates = []
        for ridge, outputs in zip(ridges, self._held_out(targets, ridges), strict=True):
            loss, scale = best_scale(outputs, targets)
            candidates.append((loss, scale, ridge))
        _, scale, ridge = min(candidates)
        return self._solve(targets, ridge).scaled(scale)

    def _damped(self, ridge: float) -> np.ndarray:
        mean_squared_length = self._eigenvalues.sum() / len(self._left) or 1
        result: np.ndarray = self._eigenvalues + ridge * mean_squared_length
        return result

    def _held_out(self, targets: np.ndarray, ridges: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the leave-one-out predictions for each ridge."""
        centred = targets - targets.mean(0)
        projected = self._left.T @ centred
        squares = np.square(self._left)
        for ridge in ridges:
            shrinkage = self._eigenvalues / self._damped(ridge)
            leverage = squares @ shrinkage + 1 / len(targets)
            residuals = centred - self._left @ (shrinkage[:, None] * projected)
            yield targets - residuals / (1 - leverage)[:, None]

    def _solve(self, targets: np.ndarray, ridge: float) -> Solution:
        projected = self._left.T @ (targets - targets.mean(0))
        weight = self._features.T @ (self._left @ (projected / self._damped(ridge)[:, None]))
        (held_out,) = self._held_out(targets, np.array([ridge]))
        return Solution(weight, targets.mean(0) - self._centre @ weight, held_out)


def best_scale(outputs: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
    """The least cross-entropy, and the scale that gives it."""
    best = minimize_scalar(
        lambda scale: -(targets * log_softmax(scale * outputs, axis=1)).sum(), bounds=(0, 30)
    )
    return best.fun, best.x


def linear_head(features: np.ndarray, labels: Labels, info: ClassInfo) -> Linear:
    """Logistic regression. With many classes and few samples, it beats ridge by several points."""
    from sklearn.exceptions import ConvergenceWarning  # slow to import
    from sklearn.linear_model import LogisticRegression

    present = np.unique(labels[:, 0])
    if info.is_multi_label or len(present) < 2:
        return solved_head(features, labels, len(info.classes), info.is_multi_label)
    centre = features.mean(0)
    length = np.sqrt(features.var(0).sum()) or 1
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "The number of unique classes")
        regression = LogisticRegression(C=INVERSE_PENALTY, max_iter=ITERATIONS)
        regression.fit((features - centre) / length, labels[:, 0])
    slopes, intercepts = regression.coef_.T / length, regression.intercept_
    if len(present) == 2:  # it has fitted the difference of the two logits
        slopes, intercepts = slopes * [-0.5, 0.5], intercepts * [-0.5, 0.5]
    weight = np.zeros((features.shape[1], len(info.classes)))
    bias = np.full(len(info.classes), intercepts.min() - 1)  # for a class that has no sample
    weight[:, present], bias[present] = slopes, intercepts - centre @ slopes
    return Linear(weight, bias)


def solved_head(
    features: np.ndarray,
    labels: Labels,
    classes: int,
    multi_label: bool,
    ridges: np.ndarray = RIDGES,
) -> Solution:
    """A linear layer from these features to logits."""
    targets = multi_hot(labels, classes)
    ridge = Ridge(features)
    if not multi_label:
        return ridge.classifier(targets, ridges)
    # Near even odds, a logit is four times a share's distance from a half.
    return ridge.regression(4 * targets - 2, ridges)
