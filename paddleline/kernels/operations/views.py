"""Operations that move values without changing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from paddleline.kernels.layouts import Array, Shape, like, row_major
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


def reshaped(x: Array, shape: Shape) -> Array:
    try:
        return np.reshape(x, shape, copy=False)
    except ValueError:  # it takes a copy, which oneDNN makes faster
        return converted(x, row_major(x.shape, x.dtype)).reshape(shape)
