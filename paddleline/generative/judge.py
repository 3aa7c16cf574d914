"""A classifier that says whether a made image shows what was asked for."""

import numpy as np

from paddleline.data.tensors import Floats

RIDGE = 0.1  # of the features' total variance


def judged(made: Floats, real: Floats, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By sample and class, a score for its made image and one for its real image. Above 0 is yes.

    It is a ridge regression on the real images' features. Each sample is scored as if its own real
    image had been left out of the fit, which has a closed form.
    """
    centre, shares = real.mean(0, dtype=float), labels.mean(0)
    x, z, y = real - centre, made - centre, labels - shares
    ridge = RIDGE * x.var(0).sum() or 1
    solved = np.linalg.solve(x.T @ x + ridge * np.eye(x.shape[1]), x.T)
    weights = solved @ y
    left_out = (y - x @ weights) / (1 - np.einsum("ij,ji->i", x, solved))[:, None]
    of_made = z @ weights - np.einsum("ij,ji->i", z, solved)[:, None] * left_out
    of_real = y - left_out
    # Midway between the mean scores of those that have a class and of those that lack it.
    means = [(of_real * side).sum(0) / side.sum(0).clip(1) for side in (labels, 1 - labels)]
    threshold = np.mean(means, axis=0)
    return of_made - threshold, of_real - threshold
