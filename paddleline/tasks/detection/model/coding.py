"""Boxes as offsets from others: the centre's shift in sides, and the logarithm of each side."""

import math
from collections.abc import Sequence

import numpy as np
import paddle
from paddle import Tensor

from paddleline.vision.images.boxes import centres, sides

LARGEST_LOG = math.log(1000 / 16)  # so that an untrained head cannot overflow

Weights = Sequence[float]


def encoded(boxes: np.ndarray, references: np.ndarray, weights: Weights) -> np.ndarray:
    shifts = (centres(boxes) - centres(references)) / sides(references)
    logs = np.log(sides(boxes) / sides(references))
    return np.multiply(np.concatenate([shifts, logs], axis=-1), weights)


def decoded(offsets: Tensor, references: Tensor, weights: Weights) -> Tensor:
    low, high = references.split([2, 2], axis=-1)
    shifts, logs = offsets.split([2, 2], axis=-1)
    middle = (low + high) * 0.5 + shifts * (1 / weights[0]) * (high - low)
    return spanning(middle, grown(logs * (1 / weights[2])) * (high - low))


def grown(logs: Tensor) -> Tensor:
    return logs.clip(-LARGEST_LOG, LARGEST_LOG).exp()


def spanning(middle: Tensor, extents: Tensor) -> Tensor:
    return paddle.concat([middle - extents * 0.5, middle + extents * 0.5], axis=-1)
