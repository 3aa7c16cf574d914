"""From a backbone's maps to those that a head reads. Maps go from the finest to the coarsest."""

from collections.abc import Callable, Sequence

import paddle
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.vision.backbones.families.blocks import conv_bn

Unit = Callable[..., nn.Layer]  # from the widths in and out, and a stride


def dense(inputs: int, outputs: int, stride: int = 1) -> nn.Layer:
    return conv_bn(inputs, outputs, 3, stride)


def separable(inputs: int, outputs: int, stride: int = 1, kernel: int = 5) -> nn.Layer:
    depthwise = conv_bn(inputs, inputs, kernel, stride, groups=inputs, act=None)
    return nn.Sequential(depthwise, conv_bn(inputs, outputs, 1))


class FeaturePyramid(nn.Layer):
    """Adds each map to the next finer one (Lin et al., 2017), and makes `extra` coarser levels.

    With `bottom_up`, a second pass carries detail back to the coarse maps (Liu et al., 2018).
    """

    def __init__(
        self, inputs: Sequence[int], width: int, unit: Unit, bottom_up: bool = False, extra: int = 0
    ) -> None:
        super().__init__()
        between = range(len(inputs) - 1)
        rising = between if bottom_up else ()
        self.lateral = nn.LayerList([conv_bn(own, width, 1, act=None) for own in inputs])
        self.after_descent = nn.LayerList([unit(width, width) for _ in between])
        self.ascent = nn.LayerList([_downsampling(width) for _ in rising])
        self.after_ascent = nn.LayerList([unit(width, width) for _ in rising])
        self.extra = nn.LayerList([unit(width, width, 2) for _ in range(extra)])
        self.widths = [width] * (len(inputs) + extra)

    def forward(self, *given: Tensor) -> list[Tensor]:
        maps = [self.lateral[level](x) for level, x in enumerate(given)]
        for level in reversed(range(len(maps) - 1)):
            merged = maps[level] + enlarged(maps[level + 1], maps[level])
            maps[level] = self.after_descent[level](merged)
        for level in range(len(self.ascent)):
            merged = maps[level + 1] + self.ascent[level](maps[level])
            maps[level + 1] = self.after_ascent[level](merged)
        for layer in self.extra:
            maps.append(layer(maps[-1]))
        return maps


class RoutedPyramid(nn.Layer):
    """YOLOv3's: each level is joined with a narrowed, enlarged copy of the coarser one."""

    def __init__(self, inputs: Sequence[int], width: int) -> None:
        super().__init__()
        self.widths = [width * 2**level for level in range(len(inputs))]
        from_above = [*self.widths[:-1], 0]
        self.routes = nn.LayerList([conv_bn(2 * own, own, 1) for own in self.widths[:-1]])
        self.blocks = nn.LayerList()
        for own, joined, out in zip(inputs, from_above, self.widths, strict=True):
            self.blocks.append(nn.Sequential(conv_bn(own + joined, out, 1), dense(out, out)))

    def forward(self, *given: Tensor) -> list[Tensor]:
        maps = [self.blocks[-1](given[-1])]
        for level in reversed(range(len(given) - 1)):
            routed = enlarged(self.routes[level](maps[0]), given[level])
            maps.insert(0, self.blocks[level](paddle.concat([given[level], routed], axis=1)))
        return maps


class ExtraLevels(nn.Layer):
    """SSD's: the backbone's maps, each on its own, and then ever coarser ones."""

    def __init__(self, inputs: Sequence[int], width: int, extra: int) -> None:
        super().__init__()
        self.lateral = nn.LayerList([conv_bn(own, width, 1) for own in inputs])
        self.extra = nn.LayerList([dense(width, width, 2) for _ in range(extra)])
        self.widths = [width] * (len(inputs) + extra)

    def forward(self, *given: Tensor) -> list[Tensor]:
        maps = [self.lateral[level](x) for level, x in enumerate(given)]
        for layer in self.extra:
            maps.append(layer(maps[-1]))
        return maps


def _downsampling(width: int) -> nn.Layer:
    return conv_bn(width, width, 3, 2, groups=width, act=None)


def enlarged(x: Tensor, like: Tensor, mode: str = "nearest") -> Tensor:
    """paddle2onnx aborts on a `scale_factor`, so the size is given."""
    return functional.interpolate(x, like.shape[2:], mode=mode)
