"""Arrays that the batches of generators have in common."""

from collections.abc import Sequence
from random import Random

import numpy as np

from paddleline.generative.params import CHANCES


def chances(random: Random) -> np.ndarray:
    """For one sample, from its own `Random`. The critic's augmentation reads them."""
    return np.array([[random.random() for _ in range(CHANCES)]], np.float32)


def multi_hot(ids: Sequence[int], count: int) -> np.ndarray:
    values = np.zeros(count, np.float32)
    values[list(ids)] = 1
    return values
