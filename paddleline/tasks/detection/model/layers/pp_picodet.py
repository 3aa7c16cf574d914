"""PP-PicoDet's neck and head, layer for layer as PaddleDetection publishes them."""

from collections.abc import Sequence
from functools import partial

import paddle
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.tasks.detection.model.layers.heads import Predictions, as_rows
from paddleline.vision.backbones.families.blocks import conv_bn
from paddleline.vision.backbones.families.necks import enlarged

KERNEL = 5

_unit = partial(conv_bn, act=nn.Hardswish)


def _separable(inputs: int, outputs: int, stride: int = 1) -> nn.Layer:
    return nn.Sequential(_unit(inputs, inputs, KERNEL, stride, inputs), _unit(inputs, outputs, 1))


def _merger(width: int) -> nn.Layer:
    return nn.Sequential(_separable(2 * width, 2 * width), _separable(2 * width, width))


class LcPan(nn.Layer):
    """A two-way pyramid that joins maps by their channels, and adds a fourth level."""

    def __init__(self, inputs: Sequence[int], width: int) -> None:
        super().__init__()
        between = range(len(inputs) - 1)
        self.lateral = nn.LayerList([_unit(own, width, 1) for own in inputs])
        self.after_descent = nn.LayerList([_merger(width) for _ in between])  # the coarsest first
        self.ascent = nn.LayerList([_separable(width, width, 2) for _ in between])
        self.after_ascent = nn.LayerList([_merger(width) for _ in between])
        self.top_of_input = _separable(width, width, 2)
        self.top_of_output = _separable(width, width, 2)

    def forward(self, *given: Tensor) -> list[Tensor]:
        maps = [self.lateral[level](x) for level, x in enumerate(given)]
        top = self.top_of_input(maps[-1])
        for step, level in enumerate(reversed(range(len(maps) - 1))):
            joined = paddle.concat([enlarged(maps[level + 1], maps[level]), maps[level]], axis=1)
            maps[level] = self.after_descent[step](joined)
        for level in range(len(maps) - 1):
            joined = paddle.concat([self.ascent[level](maps[level]), maps[level + 1]], axis=1)
            maps[level + 1] = self.after_ascent[level](joined)
        return [*maps, top + self.top_of_output(maps[-1])]


class _Level(nn.Layer):
    """One level's features for the predictions, and its logit of alignment at each cell."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.tower = nn.Sequential(*(_separable(width, width) for _ in range(depth)))
        self.gate = nn.Conv2D(width, width, 1)
        self.mix = _unit(width, width, 1)
        self.alignment = nn.Sequential(_unit(width, 1, KERNEL), conv_bn(1, 1, 1, act=None))

    def forward(self, x: Tensor) -> list[Tensor]:
        x = self.tower(x)
        gains = functional.sigmoid(self.gate(functional.adaptive_avg_pool2d(x, 1)))
        return [self.mix(x * gains), self.alignment(x)]


class AlignedHead(nn.Layer):
    """Gives offsets, and the classes' logits followed by that of alignment."""

    def __init__(
        self, width: int, levels: int, depth: int, offsets: Sequence[float], logits: Sequence[float]
    ) -> None:
        """`offsets` and `logits` are what it gives before any training."""
        super().__init__()
        self.levels = nn.LayerList([_Level(width, depth) for _ in range(levels)])
        self.offsets = Predictions([width] * levels, 1, offsets, shared=False)
        self.logits = Predictions([width] * levels, 1, logits, shared=False)

    def forward(self, *maps: Tensor) -> list[Tensor]:
        pairs = [self.levels[level](x) for level, x in enumerate(maps)]
        features = [own for own, _ in pairs]
        alignment = paddle.concat([as_rows(own, 1) for _, own in pairs], axis=1)
        return [self.offsets(*features), paddle.concat([self.logits(*features), alignment], axis=2)]
