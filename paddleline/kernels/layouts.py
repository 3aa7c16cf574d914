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
    steps: Shape | str | None = None  # in elements, or as oneDNN's tag; with none, it may choose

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
    """Without gaps, and with its axes in the same order in memory as those of `x`."""
    return _dense(shape or x.shape, dtype or x.dtype, _order(x.shape, x.strides))


@cache
def _strided(shape: Shape, dtype: np.dtype, strides: Shape) -> Layout:
    steps = tuple(stride // dtype.itemsize for stride in strides)
    # The step along an axis of length 1 means nothing, and NumPy leaves it at any value.
    whole = max(step * length for step, length in zip(steps, shape, strict=True))
    dense = _dense(shape, dtype, _order(shape, strides))
    assert isinstance(dense.steps, tuple)
    if all(n == 1 or a == b for n, a, b in zip(shape, steps, dense.steps, strict=True)):
        return dense
    pairs = zip(steps, shape, strict=True)
    return Layout(shape, dtype, tuple(step if length > 1 else whole for step, length in pairs))


@cache
def _order(shape: Shape, strides: Shape) -> Shape:
    """The axes, outermost first. Where axes of length 1 leave it open, channels come last."""
    axes = range(len(shape))
    found = sorted(axes, key=lambda axis: -strides[axis])
    usual = [(0, 2, 3, 1)] * (len(shape) == 4) + [tuple(axes), tuple(found)]
    significant = [axis for axis in found if shape[axis] > 1]
    return next(order for order in usual if [a for a in order if shape[a] > 1] == significant)


@cache
def _dense(shape: Shape, dtype: np.dtype, order: Shape) -> Layout:
    steps = {axis: math.prod(shape[a] for a in order[i + 1 :]) for i, axis in enumerate(order)}
    return Layout(shape, dtype, tuple(steps[axis] for axis in range(len(shape))))
