"""Modulated deformable convolution (Zhu et al., 2019)."""

import math

from paddle import Tensor, nn
from paddle.vision.ops import DeformConv2D


class DeformableConv(DeformConv2D):
    """Stands in for a convolution, under its weight's name, and at first gives the same result."""

    def __init__(self, plain: nn.Conv2D) -> None:
        inputs, window = plain._in_channels, (plain._kernel_size, plain._stride, plain._padding)
        super().__init__(
            inputs, plain._out_channels, *window, groups=plain._groups, bias_attr=False
        )
        self._taps = math.prod(plain._kernel_size)
        zeros = nn.initializer.Constant(0)
        self.offsets = nn.Conv2D(inputs, 3 * self._taps, *window, weight_attr=zeros)

    def forward(self, x: Tensor) -> Tensor:
        shifts, gates = self.offsets(x).split([2 * self._taps, self._taps], axis=1)
        return super().forward(x, shifts, 2 * nn.functional.sigmoid(gates))

    def macs(self, inputs: tuple[Tensor, ...], output: Tensor) -> int:
        return math.prod(self.weight.shape[1:]) * math.prod(output.shape)
