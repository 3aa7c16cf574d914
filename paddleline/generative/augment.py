"""Differentiable augmentation (Zhao et al., 2020), which keeps a critic from learning by heart.

A shift is a product with a small matrix. Paddle's CPU kernels for gathering are far slower.
"""

from collections.abc import Collection
from functools import cache

import numpy as np
from paddle import Tensor

from paddleline.models.device_tensors import floats

SHIFT = 1 / 8  # of a side
CUTOUT = 1 / 2
NOISE = 0.7  # its deviation, at most. It keeps a faint pattern from passing for an attribute.


def augmented(images: Tensor, chances: np.ndarray, kinds: Collection[str]) -> Tensor:
    """`chances` come from the loader, so they are the same however a batch is shared out."""
    count, channels, height, width = images.shape
    brightness, saturation, contrast, down, across, row, column, level, draw, _ = chances.T
    if "colour" in kinds:
        grey = np.full((channels, channels), 1 / channels)
        mixing = grey + np.multiply.outer(2 * saturation, np.eye(channels) - grey)
        mixed = floats(mixing * (0.5 + contrast[:, None, None])) @ images.flatten(2)
        images = (mixed + floats(brightness[:, None, None] - 0.5)).reshape(images.shape)
    if "shift" in kinds:
        rows, columns = _shifting(down, height), _shifting(across, width)
        images = (images.reshape([count, -1, width]) @ floats(columns)).reshape(images.shape)
        images = floats(rows[:, None].repeat(channels, 1)) @ images
    if "cutout" in kinds:
        hole = _band(row, height)[:, None, :, None] & _band(column, width)[:, None, None]
        images = images * floats(~hole.repeat(channels, 1))
    if "noise" in kinds:
        size = channels * height * width
        draws = [_noise(2 * size)[start : start + size] for start in (draw * size).astype(int)]
        images = images + floats((NOISE * level[:, None] * draws).reshape(images.shape))
    return images


@cache
def _noise(size: int) -> np.ndarray:
    return np.random.RandomState(0).standard_normal(size).astype(np.float32)


def _shifting(chances: np.ndarray, side: int) -> np.ndarray:
    steps = np.rint((2 * chances - 1) * SHIFT * side).astype(int)
    return np.stack([np.eye(side, k=step, dtype=np.float32) for step in steps])


def _band(chances: np.ndarray, side: int) -> np.ndarray:
    return np.abs(np.arange(side) - side * chances[:, None]) < CUTOUT * side / 2
