"""Pooling and upsampling."""

from collections.abc import Sequence
from dataclasses import dataclass

from paddleline.kernels.layouts import Array, Shape, channels_last
from paddleline.kernels.onednn import FORWARD, Algorithm
from paddleline.kernels.operations.operation import Result
from paddleline.kernels.primitives import primitive


@dataclass(frozen=True)
class Pooling:
    algorithm: Algorithm
    shape: Shape
    strides: Shape
    kernel: Shape
    before: Shape  # padding
    after: Shape

    def __call__(self, x: Array) -> Result:
        source, output = channels_last(x.shape, x.dtype), channels_last(self.shape, x.dtype)
        window = self.strides, self.kernel, (0, 0), self.before, self.after
        settings = self.algorithm, source, output, *window
        forward = primitive("pooling_forward", FORWARD, *settings)
        y = output.empty()
        argmax = forward.workspace()  # None for average pooling
        forward(src=x, dst=y, workspace=argmax)

        def backward(dy: Array, _: Sequence[bool]) -> list[Array]:
            back = primitive("pooling_backward", *settings, forward)
            dx = source.empty()
            back(diff_dst=dy, diff_src=dx, workspace=argmax)
            return [dx]

        return y, backward


@dataclass(frozen=True)
class Upsampling:
    algorithm: Algorithm
    shape: Shape

    def __call__(self, x: Array) -> Result:
        source, output = channels_last(x.shape, x.dtype), channels_last(self.shape, x.dtype)
        settings = self.algorithm, None, source, output  # None: the factors follow from the shapes
        forward = primitive("resampling_forward", FORWARD, *settings)
        y = output.empty()
        forward(src=x, dst=y)

        def backward(dy: Array, _: Sequence[bool]) -> list[Array]:
            dx = source.empty()
            primitive("resampling_backward", *settings, forward)(diff_dst=dy, diff_src=dx)
            return [dx]

        return y, backward
