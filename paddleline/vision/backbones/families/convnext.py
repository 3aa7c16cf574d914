"""ConvNeXt (Liu et al., 2022). Parameters have timm's names."""

from collections.abc import Sequence

import paddle
from paddle import nn

from paddleline.vision.backbones.families.blocks import named, pooled

_EPSILON = 1e-6
_INITIAL_LAYER_SCALE = 1e-6  # so that each block starts as the identity


def convnext(outputs: int, size: int, width: int, depths: Sequence[int]) -> nn.Layer:
    """`width` is that of the first stage. Each further one doubles it."""
    stem = nn.Sequential(nn.Conv2D(3, width, 4, 4), _ChannelNorm(width, _EPSILON))
    stages: list[nn.Layer] = []
    for depth in depths:
        layers = {}
        if stages:
            layers["downsample"] = nn.Sequential(
                _ChannelNorm(width, _EPSILON), nn.Conv2D(width, 2 * width, 2, 2)
            )
            width *= 2
        layers["blocks"] = nn.Sequential(*(_Block(width) for _ in range(depth)))
        stages.append(named(**layers))
    head = named(norm=nn.LayerNorm(width, _EPSILON), fc=nn.Linear(width, outputs))
    return named(stem=stem, stages=nn.Sequential(*stages), pool=pooled(), head=head)


class _Block(nn.Layer):
    def __init__(self, width: int) -> None:
        super().__init__()
        gain = nn.initializer.Constant(_INITIAL_LAYER_SCALE)
        self.gamma = self.create_parameter([width], default_initializer=gain)
        self.conv_dw = nn.Conv2D(width, width, 7, padding=3, groups=width)
        self.norm = _ChannelNorm(width, _EPSILON)
        self.mlp = named(
            fc1=nn.Conv2D(width, 4 * width, 1), act=nn.GELU(), fc2=nn.Conv2D(4 * width, width, 1)
        )

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return x + self.mlp(self.norm(self.conv_dw(x))) * self.gamma.reshape([1, -1, 1, 1])


class _ChannelNorm(nn.LayerNorm):
    """Layer norm over the channels at each position of a feature map."""

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        shape = self.weight.shape
        last = x.transpose([0, 2, 3, 1])
        normalized = nn.functional.layer_norm(last, shape, self.weight, self.bias, self._epsilon)
        return normalized.transpose([0, 3, 1, 2])
