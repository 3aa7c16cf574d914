"""A convolution's weight gradient as a matrix product with the input's patches (im2col)."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from paddleline.kernels.layouts import F32, Array, Shape, row_major
from paddleline.kernels.onednn import Algorithm, vector_length
from paddleline.kernels.operations.elementwise import combine
from paddleline.kernels.operations.product import multiply_strided
from paddleline.kernels.primitives import copy

_PATCH_VALUES = 2**21  # gathered at a time, so that they stay in the cache
_LEAST_ROWS = 1024  # in one product, or summing the partial gradients would cost too much
_LEAST_CHANNELS = 16  # fewer are slow to gather
_LEAST_FILTERS = 64  # with fewer, gathering a patch costs more than the product saves on it
_WEIGHTS_PER_POSITION = 64
# Rows that lie a multiple of this many bytes apart share few cache sets, which halves the speed
# of oneDNN's GEMM. One more cache line in each row spreads them.
_ALIASING_BYTES = 2048
_SPARE_VALUES = 16


class Window(NamedTuple):
    size: Shape
    strides: Shape
    gaps: Shape  # the holes of a dilation
    before: Shape  # padding

    @property
    def is_pointwise(self) -> bool:
        return self.size == self.strides == (1, 1) and not any(self.before)


def is_faster(filters: Shape, output: Shape, window: Window) -> bool:
    """Whether the product beats oneDNN's own weight gradient, for a convolution without groups."""
    count, channels = filters[:2]
    if channels < _LEAST_CHANNELS or (count < _LEAST_FILTERS and not window.is_pointwise):
        return False
    if vector_length() == 8:
        return True
    # The AVX-512 kernels fall behind only where the filters are large and the maps are small.
    positions = output[0] * output[2] * output[3]
    return math.prod(filters) >= _WEIGHTS_PER_POSITION * positions


def weight_gradient(x: Array, dy: Array, window: Window) -> Array:
    """`x` and `dy` are channels-last, and so is the result."""
    x, dy = x.transpose(0, 2, 3, 1), dy.transpose(0, 2, 3, 1)
    outputs = dy.shape[3]
    total = None
    for images, patches in _patches(x, dy.shape[1:3], window):
        rows = dy[images].reshape(-1, outputs)
        part = multiply_strided(rows.T, patches, F32)
        total = part if total is None else combine(Algorithm.ADD, total, part)
    assert total is not None
    return total.reshape(outputs, *window.size, -1).transpose(0, 3, 1, 2)


@cache
def idle_taps(window: Window, axis: int, inputs: int, outputs: int) -> list[int]:
    """The rows or columns of the filter that never meet the input."""
    taps = _taps(window, axis, inputs, outputs)
    return [tap.number for tap in taps if tap.target.start == tap.target.stop]


def _patches(x: Array, size: Shape, window: Window) -> Iterator[tuple[slice, Array]]:
    """Yield a few images at a time, as a matrix with one row for each position of the output.

    Each matrix is overwritten by the next.
    """
    batch, channels = x.shape[0], x.shape[3]
    width = math.prod(window.size) * channels
    is_aliased = vector_length() == 8 and width * x.itemsize % _ALIASING_BYTES == 0
    if window.is_pointwise and not is_aliased:
        yield slice(None), x.reshape(-1, channels)
        return
    positions = math.prod(size)
    most_rows = max(_PATCH_VALUES // width, _LEAST_ROWS)
    chunks = math.ceil(batch * positions / most_rows)
    chunk = math.ceil(batch / chunks)
    pitch = width + _SPARE_VALUES if is_aliased else width
    matrix = row_major((chunk * positions, pitch), x.dtype).empty()[:, :width]
    patches = np.reshape(matrix, (chunk, *size, *window.size, channels), copy=False)
    filter_rows = _taps(window, 0, x.shape[1], size[0])
    filter_columns = _taps(window, 1, x.shape[2], size[1])
    taps = list(product(filter_rows, filter_columns))
    # oneDNN copies on all threads, but refuses a view whose last stride overshoots the map.
    overshoots = x.shape[1] % window.strides[0] or x.shape[2] % window.strides[1]
    for down, across in taps:  # the padding, which the copies below leave as it is
        tap = patches[:, :, :, down.number, across.number]
        tap[:, : down.target.start] = 0
        tap[:, down.target.stop :] = 0
        tap[:, :, : across.target.start] = 0
        tap[:, :, across.target.stop :] = 0
    for first in range(0, batch, chunk):
        images = slice(first, first + chunk)
        count = len(x[images])
        for down, across in taps:
            target = patches[:count, down.target, across.target, down.number, across.number]
            if not target.size:
                continue
            source = x[images, down.source, across.source]
            if overshoots:
                target[...] = source
            else:
                copy(source, target)
        yield images, matrix[: count * positions]


class _Tap(NamedTuple):
    """One row or column of the filter."""

    number: int
    target: slice  # the positions of the output at which it is not on padding
    source: slice  # the positions of the input that it meets there


def _taps(window: Window, axis: int, inputs: int, outputs: int) -> Iterator[_Tap]:
    stride = window.strides[axis]
    for number in range(window.size[axis]):
        shift = number * (window.gaps[axis] + 1) - window.before[axis]
        start = max(0, math.ceil(-shift / stride))
        stop = max(start, min(outputs, math.ceil((inputs - shift) / stride)))
        source = slice(start * stride + shift, stop * stride + shift, stride)
        yield _Tap(number, slice(start, stop), source)
