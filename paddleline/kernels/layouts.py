"""How an array lies in memory. Between layers, tensors are NumPy arrays, and bf16 is uint16."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

Array = np.ndarray
Shape = tuple[int, ...]

BF16, F32 = np.dtype(np.uint16), np.dtype(np.float32)
_CACHE_LINE = 64


class Layout(NamedTuple):
    shape: Shape
    dtype: np.dtype
    # Strides in elements, or a format tag of oneDNN's. None lets oneDNN choose the layout.
    steps: Shape | str | None = None

    @staticmethod
    def of(x: Array) -> "Layout":
        return _strided(x.shape, x.dtype, x.strides)

    def empty(self) -> Array:
        assert isinstance(self.steps, tuple)
        size = self.dtype.itemsize
        memory = aligned_bytes(math.prod(self.shape) * size)
        return np.ndarray(self.shape, self.dtype, memory, 0, [size * step for step in self.steps])


def aligned_bytes(size: int) -> Array:
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % _CACHE_LINE :]


def row_major(shape: Shape, dtype: np.dtype) -> Layout:
    return _dense(shape, dtype, tuple(range(len(shape))))


def channels_last(shape: Shape, dtype: np.dtype) -> Layout:
    return _dense(shape, dtype, (0, *range(2, len(shape)), 1))


def like(x: Array, shape: Shape | None = None, dtype: np.dtype | None = None) -> Layout:
    """Return a dense layout whose axes have the same order in memory as those of `x`."""
    return _dense(shape or x.shape, dtype or x.dtype, _order(x.shape, x.strides))


@cache
def _strided(shape: Shape, dtype: np.dtype, strides: Shape) -> Layout:
    steps = tuple(stride // dtype.itemsize for stride in strides)
    dense = _dense(shape, dtype, _order(shape, strides))
    assert isinstance(dense.steps, tuple)
    # The step along an axis of length 1 means nothing, and NumPy leaves it at any value.
    axes = range(len(shape))
    if all(steps[axis] == dense.steps[axis] for axis in axes if shape[axis] != 1):
        return dense
    span = max(steps[axis] * shape[axis] for axis in axes)
    return Layout(shape, dtype, tuple(steps[axis] if shape[axis] > 1 else span for axis in axes))


@cache
def _order(shape: Shape, strides: Shape) -> Shape:
    """The axes, outermost first. Where axes of length 1 leave it open, channels come last."""

    def significant(order: Shape) -> list[int]:
        return [axis for axis in order if shape[axis] > 1]

    axes = tuple(range(len(shape)))
    by_stride = tuple(sorted(axes, key=lambda axis: -strides[axis]))
    preferred = [(0, 2, 3, 1), axes] if len(shape) == 4 else [axes]
    for order in preferred:
        if significant(order) == significant(by_stride):
            return order
    return by_stride


@cache
def _dense(shape: Shape, dtype: np.dtype, order: Shape) -> Layout:
    steps = [0] * len(shape)
    step = 1
    for axis in reversed(order):
        steps[axis] = step
        step *= shape[axis]
    return Layout(shape, dtype, tuple(steps))
