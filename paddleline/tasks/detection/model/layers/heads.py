"""From maps to a row of numbers for each anchor: level by level, cell by cell."""

from collections.abc import Sequence

import numpy as np
import paddle
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.vision.backbones.families.blocks import conv


def as_rows(x: Tensor, length: int) -> Tensor:
    return x.transpose([0, 2, 3, 1]).reshape([0, -1, length])


class Tower(nn.Layer):
    """Convolutions that all levels share, so that each learns from objects of every size.

    The levels' statistics differ, so each has batch norms of its own.
    """

    def __init__(self, width: int, levels: int, depth: int, separable: bool = False) -> None:
        super().__init__()
        self.convs = nn.LayerList()
        for _ in range(depth):
            if separable:
                pair = conv(width, width, 3, groups=width), conv(width, width, 1)
                self.convs.append(nn.Sequential(*pair))
            else:
                self.convs.append(conv(width, width, 3))
        self.norms = nn.LayerList([nn.BatchNorm2D(width) for _ in range(depth * levels)])

    def forward(self, *given: Tensor) -> list[Tensor]:
        maps = list(given)
        for step, layer in enumerate(self.convs):
            for level in range(len(maps)):
                norm = self.norms[step * len(maps) + level]
                maps[level] = functional.relu(norm(layer(maps[level])))
        return maps


class Predictions(nn.Layer):
    """The last layer. `start` is what it gives each anchor before any training."""

    def __init__(
        self,
        widths: Sequence[int],
        anchors: int,
        start: Sequence[float],
        kernel: int = 1,
        shared: bool = True,
    ) -> None:
        super().__init__()
        self._length = len(start)
        bias = nn.initializer.Assign(np.tile(np.array(start, np.float32), anchors))
        initial = {"weight_attr": nn.initializer.Normal(std=0.01), "bias_attr": bias}
        self.convs = nn.LayerList()
        for width in widths[:1] if shared else widths:
            self.convs.append(
                nn.Conv2D(width, anchors * len(start), kernel, 1, kernel // 2, **initial)
            )

    def forward(self, *maps: Tensor) -> Tensor:
        rows = []
        for level, x in enumerate(maps):
            rows.append(as_rows(self.convs[level % len(self.convs)](x), self._length))
        return paddle.concat(rows, axis=1)


class Head(nn.Layer):
    """Gives offsets and logits. With two towers, the second is for the classes."""

    def __init__(self, towers: Sequence[Tower], offsets: Predictions, logits: Predictions) -> None:
        super().__init__()
        self.towers = nn.LayerList(towers)
        self.offsets = offsets
        self.logits = logits

    def forward(self, *maps: Tensor) -> list[Tensor]:
        features = [tower(*maps) for tower in self.towers] or [maps]
        return [self.offsets(*features[0]), self.logits(*features[-1])]


class Stack(nn.Layer):
    """One layer from images to the head's outputs, which the CPU path runs as one program."""

    def __init__(self, backbone: nn.Layer, neck: nn.Layer, head: nn.Layer, keep: int = 0) -> None:
        """The neck's first `keep` maps follow the head's outputs."""
        super().__init__()
        self.backbone = backbone
        self.neck = neck
        self.head = head
        self.keep = keep

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = self.neck(*self.backbone(images))
        return self.head(*maps) + maps[: self.keep]
