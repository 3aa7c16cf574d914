"""Networks of inverted residual blocks, laid out as timm's weights expect.

MobileNetV2 to V4, LCNet and EfficientNet differ in their tables of blocks and in their heads.
"""

import math
from typing import Literal, NamedTuple

import paddle
from paddle import nn

from paddleline.vision.backbones.families.blocks import Activation, Skip, conv, named, rounded_width

Layers = dict[str, nn.Layer]


class Block(NamedTuple):
    kind: Literal["conv", "separable", "inverted", "fused", "universal"]
    width: int
    kernel: int = 3  # universal: that of the middle filter; 0 leaves it out
    stride: int = 1
    expansion: float = 1
    repeats: int = 1
    se: bool = False
    relu: bool = False  # in place of the network's activation
    first_kernel: int = 0  # universal: a depthwise filter before the expansion


def _inverted(width: int, kernel: int, stride: int, expansion: float, repeats: int = 1) -> Block:
    return Block("inverted", width, kernel, stride, expansion, repeats)


def _universal(width: int, stride: int, *rows: tuple[int, int, int]) -> list[Block]:
    """A stage, from each block's first kernel, middle kernel and expansion."""
    return [
        Block("universal", width, kernel, 1 if i else stride, expansion, first_kernel=first)
        for i, (first, kernel, expansion) in enumerate(rows)
    ]


def _with_se(*blocks: Block) -> list[Block]:
    return [block._replace(se=True) for block in blocks]


def _with_relu(*blocks: Block) -> list[Block]:
    return [block._replace(relu=True) for block in blocks]


# Each table is a list of stages. Sandler et al., 2018, table 2.
_V2 = [
    [Block("separable", 16)],
    [_inverted(24, 3, 2, 6, repeats=2)],
    [_inverted(32, 3, 2, 6, repeats=3)],
    [_inverted(64, 3, 2, 6, repeats=4)],
    [_inverted(96, 3, 1, 6, repeats=3)],
    [_inverted(160, 3, 2, 6, repeats=3)],
    [_inverted(320, 3, 1, 6)],
]
# Tan and Le, 2019, table 1.
_EFFICIENTNET = [
    [Block("separable", 16)],
    [_inverted(24, 3, 2, 6, repeats=2)],
    [_inverted(40, 5, 2, 6, repeats=2)],
    [_inverted(80, 3, 2, 6, repeats=3)],
    [_inverted(112, 5, 1, 6, repeats=3)],
    [_inverted(192, 5, 2, 6, repeats=4)],
    [_inverted(320, 3, 1, 6)],
]
# Howard et al., 2019, tables 1 and 2.
_V3 = {
    "large": [
        _with_relu(Block("separable", 16)),
        _with_relu(_inverted(24, 3, 2, 4), _inverted(24, 3, 1, 3)),
        _with_relu(*_with_se(_inverted(40, 5, 2, 3, repeats=3))),
        [_inverted(80, 3, 2, 6), _inverted(80, 3, 1, 2.5), _inverted(80, 3, 1, 2.3, repeats=2)],
        _with_se(_inverted(112, 3, 1, 6, repeats=2)),
        _with_se(_inverted(160, 5, 2, 6, repeats=3)),
        [Block("conv", 960, 1)],
    ],
    "small": [
        _with_relu(Block("separable", 16, stride=2, se=True)),
        _with_relu(_inverted(24, 3, 2, 4.5), _inverted(24, 3, 1, 3.67)),
        _with_se(_inverted(40, 5, 2, 4), _inverted(40, 5, 1, 6, repeats=2)),
        _with_se(_inverted(48, 5, 1, 3, repeats=2)),
        _with_se(_inverted(96, 5, 2, 6, repeats=3)),
        [Block("conv", 576, 1)],
    ],
}
# Qin et al., 2024, tables 11 and 12.
_V4 = {
    "small": [
        [Block("conv", 32, 3, 2), Block("conv", 32, 1)],
        [Block("conv", 96, 3, 2), Block("conv", 64, 1)],
        _universal(96, 2, (5, 5, 3), *[(0, 3, 2)] * 4, (3, 0, 4)),
        _universal(128, 2, (3, 3, 6), (5, 5, 4), (0, 5, 4), (0, 5, 3), (0, 3, 4), (0, 3, 4)),
        [Block("conv", 960, 1)],
    ],
    "medium": [
        [Block("fused", 48, 3, 2, 4)],
        _universal(80, 2, (3, 5, 4), (3, 3, 2)),
        _universal(
            160, 2, (3, 5, 6), (3, 3, 4), (3, 3, 4), (3, 5, 4), (3, 3, 4), (3, 0, 4), (0, 0, 2),
            (3, 0, 4),
        ),
        _universal(
            256, 2, (5, 5, 6), (5, 5, 4), (3, 5, 4), (3, 5, 4), (0, 0, 4), (3, 0, 4), (3, 5, 2),
            (5, 5, 4), (0, 0, 4), (0, 0, 4), (5, 0, 2),
        ),
        [Block("conv", 960, 1)],
    ],
}  # fmt: skip
# Cui et al., 2021, table 1.
_LCNET = [
    [Block("separable", 32)],
    [Block("separable", 64, 3, 2, repeats=2)],
    [Block("separable", 128, 3, 2, repeats=2)],
    [Block("separable", 256, 3, 2), Block("separable", 256, 5)],
    [Block("separable", 256, 5, repeats=4)],
    [Block("separable", 512, 5, 2, repeats=2, se=True)],
]
_HEAD_WIDTH = 1280


def mobilenet_v2(outputs: int, size: int, scale: float) -> nn.Layer:
    body = _Body(nn.ReLU6, scale)
    layers = body.build(rounded_width(32 * scale), _V2)
    return named(**layers, **body.head_before_pooling(max(scale, 1), outputs))


def efficientnet(
    outputs: int,
    size: int,
    scale: float = 1,
    depth: float = 1,
    lite: bool = False,
    trimmed: bool = False,
) -> nn.Layer:
    """`lite` has ReLU6 and no squeeze-excite, which suits INT8."""
    body = _Body(nn.ReLU6 if lite else nn.Swish, scale)
    stages = [
        [block._replace(repeats=math.ceil(block.repeats * depth), se=not lite)]
        for (block,) in _EFFICIENTNET
    ]
    layers = body.build(rounded_width(32 * scale), _shortened(stages) if trimmed else stages)
    return named(**layers, **body.head_before_pooling(scale, outputs))


def mobilenet_v3(
    outputs: int, size: int, kind: Literal["large", "small"], scale: float, trimmed: bool = False
) -> nn.Layer:
    body = _Body(nn.Hardswish, scale, hard_gates=True)
    stem_width = 16 if scale < 0.75 else rounded_width(16 * scale)
    if trimmed:
        return named(**body.build(stem_width, _shortened(_V3[kind])), **body.linear_head(outputs))
    layers = body.build(stem_width, _V3[kind])
    width = 1024 if kind == "small" else _HEAD_WIDTH
    return named(**layers, **body.head_after_pooling(width, outputs))


def mobilenet_v4(
    outputs: int, size: int, kind: Literal["small", "medium"], trimmed: bool = False
) -> nn.Layer:
    body = _Body(nn.ReLU, scale=1)
    layers = body.build(32, _V4[kind])
    if trimmed:  # it keeps its blocks: without the last two, its features are far worse
        return named(**layers, **body.linear_head(outputs))
    return named(**layers, **body.head_after_pooling(_HEAD_WIDTH, outputs, normalized=True))


def lcnet(outputs: int, size: int, scale: float) -> nn.Layer:
    body = _Body(nn.Hardswish, scale, hard_gates=True, plain=True)
    layers = body.build(rounded_width(16 * scale), _LCNET)
    return named(**layers, **body.head_after_pooling(_HEAD_WIDTH, outputs))


def _shortened(stages: list[list[Block]]) -> list[list[Block]]:
    """Without the last two residual blocks, which hold many weights and serve ImageNet alone."""
    *earlier, (repeated,), last = stages
    return [*earlier, [repeated._replace(repeats=repeated.repeats - 2)], last]


class _Body:
    """Builds layers in order. `width` is that of the last one built."""

    def __init__(
        self, act: Activation, scale: float, hard_gates: bool = False, plain: bool = False
    ) -> None:
        """`plain` blocks end in an activation, and have no shortcut."""
        self.act = act
        self.scale = scale
        self.hard_gates = hard_gates
        self.plain = plain
        self.width = 3

    def build(self, stem_width: int, stages: list[list[Block]]) -> Layers:
        stem = self._unit("conv_stem", "bn1", stem_width, self.act, kernel=3, stride=2)
        return stem | {"blocks": nn.Sequential(*map(self._stage, stages))}

    def head_before_pooling(self, scale: float, outputs: int) -> Layers:
        top = self._unit("conv_head", "bn2", rounded_width(_HEAD_WIDTH * scale), self.act)
        return top | self.linear_head(outputs)

    def linear_head(self, outputs: int) -> Layers:
        return {"pool": nn.AdaptiveAvgPool2D(1)} | self._classifier(outputs)

    def head_after_pooling(self, width: int, outputs: int, normalized: bool = False) -> Layers:
        if normalized:
            top = self._unit("conv_head", "norm_head", width, self.act)
        else:
            top = {"conv_head": nn.Conv2D(self.width, width, 1), "head_act": self.act()}
            self.width = width
        return {"pool": nn.AdaptiveAvgPool2D(1)} | top | self._classifier(outputs)

    def _classifier(self, outputs: int) -> Layers:
        return {"flatten": nn.Flatten(), "head": nn.Linear(self.width, outputs)}

    def _stage(self, blocks: list[Block]) -> nn.Layer:
        layers = []
        for block in blocks:
            for repeat in range(block.repeats):
                stride = block.stride if repeat == 0 else 1
                layers.append(self._block(block._replace(stride=stride)))
        return nn.Sequential(*layers)

    def _block(self, block: Block) -> nn.Layer:
        inputs = self.width
        layers = self._layers(block, rounded_width(block.width * self.scale))
        keeps_shape = block.stride == 1 and inputs == self.width
        has_shortcut = keeps_shape and block.kind != "conv" and not self.plain
        return Skip(*layers.items()) if has_shortcut else named(**layers)

    def _layers(self, block: Block, width: int) -> Layers:
        act = nn.ReLU if block.relu else self.act
        inputs = self.width
        inner = rounded_width(inputs * block.expansion)
        window = block.kernel, block.stride
        match block.kind:
            case "conv":
                return self._unit("conv", "bn1", width, act, *window)
            case "separable":
                return (
                    self._depthwise("conv_dw", "bn1", act, *window)
                    | self._gate(block, inputs)
                    | self._unit("conv_pw", "bn2", width, act if self.plain else None)
                )
            case "inverted":
                return (
                    self._unit("conv_pw", "bn1", inner, act)
                    | self._depthwise("conv_dw", "bn2", act, *window)
                    | self._gate(block, inputs)
                    | self._unit("conv_pwl", "bn3", width, None)
                )
            case "fused":
                expand = self._unit("conv_exp", "bn1", inner, act, *window)
                return expand | self._unit("conv_pwl", "bn2", width, None)
        return self._universal_layers(block, inner, width, act)

    def _universal_layers(self, block: Block, inner: int, width: int, act: Activation) -> Layers:
        """MobileNetV4's universal inverted bottleneck."""
        parts = {}
        if block.first_kernel:
            parts["dw_start"] = self._depthwise("conv", "bn", None, block.first_kernel, 1)
        parts["pw_exp"] = self._unit("conv", "bn", inner, act)
        if block.kernel:
            parts["dw_mid"] = self._depthwise("conv", "bn", act, block.kernel, block.stride)
        parts["pw_proj"] = self._unit("conv", "bn", width, None)
        return {name: named(**layers) for name, layers in parts.items()}

    def _gate(self, block: Block, block_inputs: int) -> Layers:
        if not block.se:
            return {}
        if not self.hard_gates:
            return {"se": _SqueezeExcite(self.width, block_inputs // 4, self.act, nn.Sigmoid)}
        squeezed = self.width // 4 if self.plain else rounded_width(self.width / 4)
        return {"se": _SqueezeExcite(self.width, squeezed, nn.ReLU, nn.Hardsigmoid)}

    def _depthwise(
        self, name: str, norm: str, act: Activation | None, kernel: int, stride: int
    ) -> Layers:
        return self._unit(name, norm, self.width, act, kernel, stride, groups=self.width)

    def _unit(
        self,
        name: str,
        norm: str,
        width: int,
        act: Activation | None,
        kernel: int = 1,
        stride: int = 1,
        groups: int = 1,
    ) -> Layers:
        """A convolution, a batch norm and an optional activation, under timm's names."""
        layers = {
            name: conv(self.width, width, kernel, stride, groups),
            norm: nn.BatchNorm2D(width),
        }
        self.width = width
        if act:
            layers[f"{norm}_act"] = act()
        return layers


class _SqueezeExcite(nn.Layer):
    def __init__(self, width: int, squeezed: int, act: Activation, gate: Activation) -> None:
        super().__init__()
        self.conv_reduce = nn.Conv2D(width, squeezed, 1)
        self.act = act()
        self.conv_expand = nn.Conv2D(squeezed, width, 1)
        self.gate = gate()

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        summary = self.act(self.conv_reduce(nn.functional.adaptive_avg_pool2d(x, 1)))
        return x * self.gate(self.conv_expand(summary))
