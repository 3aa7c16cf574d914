"""Operations that move values without changing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from paddleline.kernels.layouts import Array, Shape, channels_last, like, row_major
from paddleline.kernels.operations.operation import Result
from paddleline.kernels.primitives import converted, copy


@dataclass(frozen=True)
class Reshape:
    shape: Shape

    def __call__(self, x: Array) -> Result:
        shape = x.shape
        return reshaped(x, self.shape), lambda dy, _: [reshaped(dy, shape)]


@dataclass(frozen=True)
class Transpose:
    axes: Shape

    def __call__(self, x: Array) -> Result:
        return x.transpose(self.axes), lambda dy, _: [dy.transpose(np.argsort(self.axes))]


@dataclass(frozen=True)
class Part:
    index: tuple[slice, ...]

    def __call__(self, x: Array) -> Result:
        shape = x.shape

        def backward(dy: Array, _: Sequence[bool]) -> list[Array]:
            dx = like(dy, shape).empty()
            dx.fill(0)
            copy(dy, dx[self.index])
            return [dx]

        return x[self.index], backward


@dataclass(frozen=True)
class Concatenation:
    shape: Shape
    axis: int

    def __call__(self, *parts: Array) -> Result:
        y = like(parts[-1], self.shape).empty()
        offsets = list(accumulate(part.shape[self.axis] for part in parts[:-1]))
        for part, place in zip(parts, np.split(y, offsets, self.axis), strict=True):
            copy(part, place)
        return y, lambda dy, _: np.split(dy, offsets, self.axis)


@dataclass(frozen=True)
class PixelShuffle:
    """Each run of `factor` squared channels becomes one channel, in a square of that side."""

    factor: int

    def __call__(self, x: Array) -> Result:
        source, factor = channels_last(x.shape, x.dtype), self.factor
        count, channels, height, width = x.shape
        output = row_major((count, channels // factor**2, height * factor, width * factor), x.dtype)

        def as_channels(values: Array) -> Array:
            return values.reshape(count, -1, factor, factor, height, width, copy=False)

        def as_squares(values: Array) -> Array:
            squares = values.reshape(count, -1, height, factor, width, factor, copy=False)
            return squares.transpose(0, 1, 3, 5, 2, 4)

        def backward(dy: Array, _: Sequence[bool]) -> list[Array]:
            dx = source.empty()
            copy(as_squares(converted(dy, output._replace(dtype=dy.dtype))), as_channels(dx))
            return [dx]

        y = output.empty()
        copy(as_channels(converted(x, source)), as_squares(y))
        return y, backward


@dataclass(frozen=True)
class TemporalShift:
    """A share of each frame's channels comes from the frame before, and as many from the next."""

    frames: int
    share: float

    def __call__(self, x: Array) -> Result:
        return self._shifted(x, 1), lambda dy, _: [self._shifted(dy, -1)]

    def _shifted(self, x: Array, direction: int) -> Array:
        x = converted(x, like(x))
        y = copy(x, like(x).empty())
        source, target = (own.reshape(-1, self.frames, *x.shape[1:], copy=False) for own in (x, y))
        source, target = source[:, ::direction], target[:, ::direction]
        first, second = (int(x.shape[1] * self.share * part) for part in (1, 2))
        target[:, 1:, :first] = source[:, :-1, :first]
        target[:, :-1, first:second] = source[:, 1:, first:second]
        target[:, 0, :first].fill(0)
        target[:, -1, first:second].fill(0)
        return y


def reshaped(x: Array, shape: Shape) -> Array:
    try:
        return np.reshape(x, shape, copy=False)
    except ValueError:  # it takes a copy, which oneDNN makes faster
        return converted(x, row_major(x.shape, x.dtype)).reshape(shape)
