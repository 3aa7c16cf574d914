"""2-D convolution on oneDNN."""

from dataclasses import dataclass
from functools import cache

import paddle

from paddleline.kernels import onednn
from paddleline.kernels.onednn import DataType, Shape
from paddleline.kernels.weighted import Plan, Weighted

_DIRECT = 1  # oneDNN's plain algorithm; its automatic choice may be the less exact Winograd

Pair = tuple[int, int]


@dataclass(frozen=True)
class Geometry:
    stride: Pair
    padding_before: Pair
    padding_after: Pair
    dilation: Pair
    groups: int


class _Convolution(Plan):
    operation, algorithm = "convolution", (_DIRECT,)

    def __init__(
        self, source: Shape, weight: Shape, bias: bool, geometry: Geometry, dtype: DataType
    ) -> None:
        spatial = []
        for axis in (0, 1):
            padded = source[2 + axis] + geometry.padding_before[axis] + geometry.padding_after[axis]
            reach = geometry.dilation[axis] * (weight[2 + axis] - 1) + 1
            spatial.append((padded - reach) // geometry.stride[axis] + 1)
        groups, output = geometry.groups, (source[0], weight[0], *spatial)
        grouped = weight if groups == 1 else (groups, weight[0] // groups, *weight[1:])
        super().__init__(source, grouped, output, bias, dtype)
        gaps = [step - 1 for step in geometry.dilation]  # oneDNN counts the holes, not the step
        window = geometry.stride, gaps, geometry.padding_before, geometry.padding_after
        self.window = tuple(map(onednn.dims, window))


_plan = cache(_Convolution)


def conv2d(
    x: paddle.Tensor,
    weight: paddle.Tensor,
    bias: paddle.Tensor | None,
    geometry: Geometry,
    dtype: DataType = DataType.F32,
) -> paddle.Tensor:
    """Convolve float32 NCHW tensors, multiplying in `dtype`."""
    plan = _plan(tuple(x.shape), tuple(weight.shape), bias is not None, geometry, dtype)
    return Weighted.apply(x, weight, bias, plan)
