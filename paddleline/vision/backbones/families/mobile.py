"""Networks of depthwise convolutions: the MobileNets, PP-LCNet and ShuffleNetV2."""

from functools import partial
from typing import Literal

import paddle
from paddle import nn
from paddle.vision.models import MobileNetV1, shufflenetv2

from paddleline.vision.backbones.families.blocks import (
    Activation,
    Skip,
    SqueezeExcite,
    conv,
    conv_bn,
    dropout,
    named,
    pooled,
    rounded_width,
)

# Expansion, width, blocks and first stride of each stage (Sandler et al., 2018, table 2).
_V2_STAGES = [
    (1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2),
    (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1),
]  # fmt: skip
# Kernel, inner width, width and stride of each block (Howard et al., 2019, tables 1 and 2).
_V3_BLOCKS = {
    "large": [
        (3, 16, 16, 1), (3, 64, 24, 2), (3, 72, 24, 1), (5, 72, 40, 2), (5, 120, 40, 1),
        (5, 120, 40, 1), (3, 240, 80, 2), (3, 200, 80, 1), (3, 184, 80, 1), (3, 184, 80, 1),
        (3, 480, 112, 1), (3, 672, 112, 1), (5, 672, 160, 2), (5, 960, 160, 1), (5, 960, 160, 1),
    ],
    "small": [
        (3, 16, 16, 2), (3, 72, 24, 2), (3, 88, 24, 1), (5, 96, 40, 2), (5, 240, 40, 1),
        (5, 240, 40, 1), (5, 120, 48, 1), (5, 144, 48, 1), (5, 288, 96, 2), (5, 576, 96, 1),
        (5, 576, 96, 1),
    ],
}  # fmt: skip
_V3_RELU_BLOCKS = {"large": 6, "small": 3}  # hard swish follows
_V3_WITHOUT_SE = {"large": {0, 1, 2, 6, 7, 8, 9}, "small": {1, 2}}
# Kernel, width and stride of each block (Cui et al., 2021, table 1). The last two have SE.
_LCNET_BLOCKS = [
    (3, 32, 1), (3, 64, 2), (3, 64, 1), (3, 128, 2), (3, 128, 1), (3, 256, 2),
    *[(5, 256, 1)] * 5, (5, 512, 2), (5, 512, 1),
]  # fmt: skip
_SHUFFLE_WIDTHS = {
    0.25: (24, 48, 96, 512),
    0.33: (32, 64, 128, 512),
    0.5: (48, 96, 192, 1024),
    1.0: (116, 232, 464, 1024),
    1.5: (176, 352, 704, 1024),
    2.0: (244, 488, 976, 2048),  # paddle.vision has 224 for 244, so only its blocks are used
}
_HEAD_WIDTH = 1280


def mobilenet_v1(outputs: int, size: int, scale: float) -> nn.Layer:
    return MobileNetV1(scale, outputs)


def mobilenet_v2(outputs: int, size: int, scale: float) -> nn.Layer:
    """Unlike paddle.vision's, PaddleClas's widths are not rounded and every block expands."""
    inputs = int(32 * scale)
    stem = conv_bn(3, inputs, 3, 2, act=nn.ReLU6)
    blocks = []
    for expansion, full_width, count, first_stride in _V2_STAGES:
        width = int(full_width * scale)
        for i in range(count):
            stride = first_stride if i == 0 else 1
            layers = _inverted(inputs, inputs * expansion, width, 3, stride, nn.ReLU6)
            blocks.append(nn.Sequential(*layers) if i == 0 else Skip(*layers))
            inputs = width
    top = int(_HEAD_WIDTH * max(scale, 1))
    return named(
        stem=stem,
        blocks=nn.Sequential(*blocks),
        top=conv_bn(inputs, top, 1, act=nn.ReLU6),
        pool=pooled(),
        fc=nn.Linear(top, outputs),
    )


def mobilenet_v3(
    outputs: int, size: int, kind: Literal["large", "small"], scale: float, drop: float = 0.2
) -> nn.Layer:
    inputs = rounded_width(16 * scale)
    stem = conv_bn(3, inputs, 3, 2, act=nn.Hardswish)
    blocks = []
    for i, (kernel, full_inner, full_width, stride) in enumerate(_V3_BLOCKS[kind]):
        inner = rounded_width(full_inner * scale)
        width = rounded_width(full_width * scale)
        act = nn.ReLU if i < _V3_RELU_BLOCKS[kind] else nn.Hardswish
        layers = _inverted(inputs, inner, width, kernel, stride, act)
        if i not in _V3_WITHOUT_SE[kind]:
            layers.insert(2, SqueezeExcite(inner, 4, _GentleHardSigmoid))
        keeps_shape = stride == 1 and inputs == width
        blocks.append(Skip(*layers) if keeps_shape else nn.Sequential(*layers))
        inputs = width
    return named(
        stem=stem,
        blocks=nn.Sequential(*blocks),
        top=conv_bn(inputs, inner, 1, act=nn.Hardswish),
        **_wide_head(inner, outputs, drop),
    )


def pplcnet(outputs: int, size: int, scale: float, drop: float = 0.2) -> nn.Layer:
    unit = partial(conv_bn, act=nn.Hardswish)
    inputs = rounded_width(16 * scale)
    stem = unit(3, inputs, 3, 2)
    blocks = []
    for i, (kernel, full_width, stride) in enumerate(_LCNET_BLOCKS):
        width = rounded_width(full_width * scale)
        layers = [unit(inputs, inputs, kernel, stride, inputs), unit(inputs, width, 1)]
        if i >= len(_LCNET_BLOCKS) - 2:
            layers.insert(1, SqueezeExcite(inputs, 4, nn.Hardsigmoid))
        blocks.append(nn.Sequential(*layers))
        inputs = width
    return named(stem=stem, blocks=nn.Sequential(*blocks), **_wide_head(inputs, outputs, drop))


def shufflenet_v2(outputs: int, size: int, scale: float, swish: bool = False) -> nn.Layer:
    act = nn.Swish if swish else nn.ReLU
    *widths, top = _SHUFFLE_WIDTHS[scale]
    inputs = 24
    blocks = []
    for width, count in zip(widths, (4, 8, 4), strict=True):
        blocks.append(shufflenetv2.InvertedResidualDS(inputs, width, 2, act))
        blocks += [shufflenetv2.InvertedResidual(width, width, 1, act) for _ in range(count - 1)]
        inputs = width
    return named(
        stem=conv_bn(3, 24, 3, 2, act=act),
        maxpool=nn.MaxPool2D(3, 2, 1),
        blocks=nn.Sequential(*blocks),
        top=conv_bn(inputs, top, 1, act=act),
        pool=pooled(),
        fc=nn.Linear(top, outputs),
    )


class _GentleHardSigmoid(nn.Layer):
    """PaddleClas's MobileNetV3 has a slope of 1/5, where the paper has 1/6."""

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return nn.functional.hardsigmoid(x, slope=0.2)


def _inverted(
    inputs: int, inner: int, width: int, kernel: int, stride: int, act: Activation
) -> list[nn.Layer]:
    return [
        conv_bn(inputs, inner, 1, act=act),
        conv_bn(inner, inner, kernel, stride, inner, act),
        conv_bn(inner, width, 1, act=None),
    ]


def _wide_head(inputs: int, outputs: int, drop: float) -> dict[str, nn.Layer]:
    widen = conv(inputs, _HEAD_WIDTH, 1), nn.Hardswish(), dropout(drop), nn.Flatten()
    return {
        "pool": nn.AdaptiveAvgPool2D(1),
        "widen": nn.Sequential(*widen),
        "fc": nn.Linear(_HEAD_WIDTH, outputs),
    }
