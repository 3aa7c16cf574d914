"""ResNet (He et al., 2015) with the tweaks c and d (He et al., 2018), ResNeXt and SENet.

Parameters have timm's names.
"""

import math
from collections.abc import Sequence

import paddle
from paddle import Tensor, nn
from paddle.vision.ops import DeformConv2D

from paddleline.vision.backbones.families.blocks import SqueezeExcite, conv, conv_bn, named, pooled

BLOCKS = {
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 6, 3),
    101: (3, 4, 23, 3),
    152: (3, 8, 36, 3),
    200: (3, 12, 48, 3),
}
SE_REDUCTION = 16


class ResidualBlock(nn.Layer):
    def __init__(self, convs: list[nn.Conv2D], shortcut: nn.Layer | None, se: bool = False) -> None:
        super().__init__()
        self.depth = len(convs)
        self.before = nn.Identity()  # of the branch; a network for video shifts frames there
        for number, layer in enumerate(convs, 1):
            self.add_sublayer(f"conv{number}", layer)
            self.add_sublayer(f"bn{number}", nn.BatchNorm2D(layer.weight.shape[0]))
        self.se = SqueezeExcite(convs[-1].weight.shape[0], SE_REDUCTION) if se else nn.Identity()
        self.downsample = nn.Identity() if shortcut is None else shortcut

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        y = self.bn1(self.conv1(self.before(x)))
        y = self.bn2(self.conv2(nn.functional.relu(y)))
        if self.depth == 3:
            y = self.bn3(self.conv3(nn.functional.relu(y)))
        return nn.functional.relu(self.se(y) + self.downsample(x))


def resnet(
    outputs: int,
    size: int,
    depth: int,
    stem: Sequence[int] = (64,),
    pooled_shortcuts: bool = False,
    groups: int = 1,
    se: bool = False,
    projection: bool = False,
    last_stride: int = 2,
    deformable: Sequence[int] = (),
) -> nn.Layer:
    """`projection` puts a convolution on the first shortcut even if the widths agree.

    `deformable` lists the stages, from 1 to 4, in whose blocks the second convolution is.
    """
    first_strides = (1, 2, 2, last_stride)
    inputs = stem[-1]
    stages = {}
    for stage, count in enumerate(BLOCKS[depth]):
        base = 64 * 2**stage
        width = base if depth < 50 else 4 * base
        inner = base if groups == 1 else base * groups // 16
        blocks = []
        for index in range(count):
            stride = first_strides[stage] if index == 0 else 1
            if depth < 50:
                convs = [conv(inputs, width, 3, stride), conv(width, width, 3)]
            else:
                # Created first: the order of creation decides the weights that a seed gives.
                middle = conv(inner, inner, 3, stride, groups)
                convs = [conv(inputs, inner, 1), middle, conv(inner, width, 1)]
            if stage + 1 in deformable:
                convs[1] = DeformableConv(convs[1])
            projects = inputs != width or (projection and index == 0)
            shortcut = _shortcut(inputs, width, stride, pooled_shortcuts) if projects else None
            blocks.append(ResidualBlock(convs, shortcut, se))
            inputs = width
        stages[f"layer{stage + 1}"] = nn.Sequential(*blocks)
    return named(
        conv1=_stem(stem),
        bn1=nn.BatchNorm2D(stem[-1]),
        relu=nn.ReLU(),
        maxpool=nn.MaxPool2D(3, 2, 1),
        **stages,
        pool=pooled(),
        fc=nn.Linear(inputs, outputs),
    )


def small_resnet(outputs: int, size: int, width: int = 32) -> nn.Layer:
    """Three residual blocks, for images of about 32 pixels. `width` is that of the first."""

    def block(inputs: int, stride: int) -> nn.Layer:
        block_width = inputs * stride
        convs = [conv(inputs, block_width, 3, stride), conv(block_width, block_width, 3)]
        shortcut = _shortcut(inputs, block_width, stride) if stride > 1 else None
        return ResidualBlock(convs, shortcut)

    return named(
        conv1=conv(3, width, 3),
        bn1=nn.BatchNorm2D(width),
        relu=nn.ReLU(),
        maxpool=nn.MaxPool2D(2),
        blocks=nn.Sequential(block(width, 1), block(width, 2), block(2 * width, 2)),
        pool=pooled(),
        fc=nn.Linear(4 * width, outputs),
    )


def _stem(widths: Sequence[int]) -> nn.Layer:
    if len(widths) == 1:
        return conv(3, widths[0], 7, 2)
    first, second, last = widths
    layers = [*conv_bn(3, first, 3, 2).children(), *conv_bn(first, second, 3).children()]
    return nn.Sequential(*layers, conv(second, last, 3))


def _shortcut(inputs: int, width: int, stride: int, pool_first: bool = False) -> nn.Layer:
    if not pool_first:
        return conv_bn(inputs, width, 1, stride, act=None)
    pool = nn.AvgPool2D(2, 2, ceil_mode=True) if stride > 1 else nn.Identity()
    return nn.Sequential(pool, conv(inputs, width, 1), nn.BatchNorm2D(width))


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
