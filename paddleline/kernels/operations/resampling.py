from collections.abc import Sequence
from dataclasses import dataclass

from paddleline.kernels.layouts import Array, Shape, channels_last
from paddleline.kernels.onednn import FORWARD, Algorithm
from paddleline.kernels.operations.operation import Result
from paddleline.kernels.primitives import primitive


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
