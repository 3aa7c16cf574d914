"""Ridge regression in closed form, with each row's prediction from a fit that left it out."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

RIDGES = np.logspace(-2, 2, 9)  # in units of the features' mean squared length


@dataclass(frozen=True)
class Solution:
    weight: np.ndarray
    bias: np.ndarray
    held_out: np.ndarray

    def scaled(self, factor: float) -> "Solution":
        return Solution(factor * self.weight, factor * self.bias, factor * self.held_out)


class Ridge:
    """Decomposes the features once, and then solves for any targets."""

    def __init__(self, features: np.ndarray) -> None:
        self._centre = features.mean(0, dtype=float)
        self._features = features - self._centre
        rows, columns = features.shape
        # Of the two Gram matrices, the smaller. Either is several times quicker than an SVD.
        if rows <= columns:
            self._energies, self._left = np.linalg.eigh(self._features @ self._features.T)
        else:
            self._energies, right = np.linalg.eigh(self._features.T @ self._features)
            self._left = self._features @ right / np.sqrt(self._energies.clip(1e-12))
        self._energies = self._energies.clip(0)

    def regression(self, targets: np.ndarray) -> Solution:
        """With the ridge that has the least squared error on rows left out."""
        errors = [np.square(outputs - targets).sum() for outputs in self._held_out(targets, RIDGES)]
        return self._solve(targets, RIDGES[np.argmin(errors)])

    def classifier(self, targets: np.ndarray) -> Solution:
        """For one-hot targets: the ridge, and the scale to logits, with the least cross-entropy."""
        fits = [_best_scale(outputs, targets) for outputs in self._held_out(targets, RIDGES)]
        (_, scale), ridge = min(zip(fits, RIDGES, strict=True))
        return self._solve(targets, ridge).scaled(scale)

    def _damped(self, ridge: float) -> np.ndarray:
        result: np.ndarray = self._energies + ridge * (self._energies.sum() / len(self._left) or 1)
        return result

    def _held_out(self, targets: np.ndarray, ridges: np.ndarray) -> list[np.ndarray]:
        centred = targets - targets.mean(0)
        projected, squares = self._left.T @ centred, np.square(self._left)
        outputs = []
        for ridge in ridges:
            kept = self._energies / self._damped(ridge)
            leverage = squares @ kept + 1 / len(targets)
            residuals = centred - self._left @ (kept[:, None] * projected)
            outputs.append(targets - residuals / (1 - leverage)[:, None])
        return outputs

    def _solve(self, targets: np.ndarray, ridge: float) -> Solution:
        projected = self._left.T @ (targets - targets.mean(0))
        weight = self._features.T @ (self._left @ (projected / self._damped(ridge)[:, None]))
        (held_out,) = self._held_out(targets, np.array([ridge]))
        return Solution(weight, targets.mean(0) - self._centre @ weight, held_out)


def _best_scale(outputs: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
    """The least cross-entropy, and the scale that gives it."""
    best = minimize_scalar(
        lambda scale: -(targets * log_softmax(scale * outputs, axis=1)).sum(), bounds=(0, 30)
    )
    return best.fun, best.x
