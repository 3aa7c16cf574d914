"""How an array lies in memory. Between layers, tensors are NumPy arrays, and bf16 is uint16."""

import math
from ctypes import c_void_p
from functools import cache
from typing import NamedTuple

import numpy as np

Array = np.ndarray
Shape = tuple[int, ...]

BF16, F32 = np.dtype(np.uint16), np.dtype(np.float32)
_CACHE_LINE = 64
_OBJECT_HEADER = object.__basicsize__


class Layout(NamedTuple):
    shape: Shape
    dtype: np.dtype
    # Strides in elements, or a format tag of oneDNN's. None lets oneDNN choose the layout.
    steps: Shape | str | None = None

    @staticmethod
    def of(x: Array) -> "Layout":
        return _strided(x.shape, x.dtype, x.strides)

    def empty(self) -> Array:
        size, strides = _in_bytes(self)
        return np.ndarray(self.shape, self.dtype, aligned_bytes(size), 0, strides)


def address(x: Array) -> int:
    """Return `x.ctypes.data`, which is too slow to ask for thousands of times in a step.

    NumPy's ABI puts the data pointer right after the object's header, where PyArray_DATA reads it.
    """
    return c_void_p.from_address(id(x) + _OBJECT_HEADER).value or 0


def aligned_bytes(size: int) -> Array:
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return memory[-address(memory) % _CACHE_LINE :]


@cache
def row_major(shape: Shape, dtype: np.dtype) -> Layout:
    return _dense(shape, dtype, tuple(range(len(shape))))


@cache
def channels_last(shape: Shape, dtype: np.dtype) -> Layout:
    return _dense(shape, dtype, (0, *range(2, len(shape)), 1))


def like(x: Array, shape: Shape | None = None, dtype: np.dtype | None = None) -> Layout:
    """Return a dense layout whose axes have the same order in memory as those of `x`."""
    return _dense(shape or x.shape, dtype or x.dtype, _order(x.shape, x.strides))


@cache
def are_same(found: Layout, wanted: Layout) -> bool:
    """Whether the two are the same in memory, where axes of length 1 make no difference."""
    return found == _strided(wanted.shape, wanted.dtype, _in_bytes(wanted)[1])


@cache
def _in_bytes(layout: Layout) -> tuple[int, Shape]:
    """Return the size and the strides of a dense layout."""
    assert isinstance(layout.steps, tuple)
    size = layout.dtype.itemsize
    return size * math.prod(layout.shape), tuple(size * step for step in layout.steps)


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
