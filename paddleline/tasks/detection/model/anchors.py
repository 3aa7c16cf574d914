"""The places at which a head predicts, and boxes as offsets from them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import paddle
from paddle import Tensor

from paddleline.vision.images.boxes import around
from paddleline.vision.images.params import Shape

LARGEST_LOG = math.log(1000 / 16)  # so that an untrained head cannot overflow
LEAST_SIDE = 1e-6  # a region that was clipped to the image may have none

Weights = Sequence[float]


class Anchors(NamedTuple):
    points: np.ndarray  # x and y of the cell's centre
    extents: np.ndarray  # width and height
    strides: np.ndarray

    @property
    def boxes(self) -> np.ndarray:
        return around(self.points, self.extents)


def on_grids(shape: Shape, extents: dict[int, np.ndarray]) -> Anchors:
    """`extents` gives, by stride, the width and height of each anchor of a cell."""
    levels = []
    for stride, own in extents.items():
        rows, columns = (math.ceil(side / stride) for side in shape)
        cells = (np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5) * stride
        points = cells.repeat(len(own), axis=0)
        levels.append((points, np.tile(own, (len(cells), 1)), np.full(len(points), stride)))
    fields = zip(*levels, strict=True)
    return Anchors(*(np.concatenate(field, dtype=np.float32) for field in fields))


def cell_centres(shape: Shape, strides: Sequence[int]) -> Anchors:
    """For an anchor-free head."""
    return on_grids(shape, {stride: np.full((1, 2), stride) for stride in strides})


def shaped(
    sizes: Sequence[float] | np.ndarray, ratios: Sequence[float] = (0.5, 1, 2)
) -> np.ndarray:
    """An extent for each pair of a ratio, height over width, and a size, the area's root."""
    return np.array([(size / r**0.5, size * r**0.5) for r in ratios for size in sizes])


def encoded(boxes: Tensor, references: Tensor, weights: Weights) -> Tensor:
    low, high = references.split([2, 2], axis=-1)
    box_low, box_high = boxes.split([2, 2], axis=-1)
    extents = (high - low).clip(LEAST_SIDE)
    shifts = (box_low + box_high - low - high) * 0.5 / extents
    logs = ((box_high - box_low).clip(LEAST_SIDE) / extents).log()
    return paddle.concat([shifts * weights[0], logs * weights[2]], axis=-1)


def decoded_boxes(offsets: Tensor, references: Tensor, weights: Weights) -> Tensor:
    # Not `decoded`: within a traced method of that name, Paddle would take it for the method.
    low, high = references.split([2, 2], axis=-1)
    shifts, logs = offsets.split([2, 2], axis=-1)
    middle = (low + high) * 0.5 + shifts * (1 / weights[0]) * (high - low)
    return spanning(middle, grown(logs * (1 / weights[2])) * (high - low))


def grown(logs: Tensor) -> Tensor:
    return logs.clip(-LARGEST_LOG, LARGEST_LOG).exp()


def spanning(middle: Tensor, extents: Tensor) -> Tensor:
    return paddle.concat([middle - extents * 0.5, middle + extents * 0.5], axis=-1)
