"""The temperature, chosen on val."""

import numpy as np

from paddleline.classes.data.targets import Labels
from paddleline.data.tensors import Floats

VALUES_AT_ONCE = 1_000_000


def best_temperature(logits: Floats, labels: Labels) -> float:
    """The one with the least cross-entropy (Guo et al., 2017).

    As in Platt's scaling, each label is doubted by one sample's worth. Without that, a val split
    with no mistakes would drive every score to 100%.
    """
    from scipy.optimize import minimize_scalar  # deployments go without it
    from scipy.special import logsumexp

    doubt = 1 / (len(logits) + 2)
    own = np.take_along_axis(logits, labels[:, :1], axis=1)[:, 0]
    target = ((1 - doubt) * own + doubt * logits.mean(1)).mean(dtype=float)

    def loss(sharpness: float) -> float:
        normalizers = [logsumexp(sharpness * rows.astype(float), axis=1) for rows in chunks(logits)]
        return float(np.concatenate(normalizers).mean() - sharpness * target)

    return round(1 / float(minimize_scalar(loss, bounds=(0.05, 20)).x), 4)


def chunks(logits: Floats) -> list[Floats]:
    """Views of a few rows each, so that no step needs several copies of them all."""
    return np.array_split(logits, min(len(logits), logits.size // VALUES_AT_ONCE + 1))
