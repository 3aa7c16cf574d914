"""The blocks that generators are built of."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import paddle
from paddle import Tensor, nn
from paddle.nn import functional

Norm = Callable[[int], nn.Layer]
LEAK = 0.2


def conv(inputs: int, outputs: int, gain: float = 1, bias: bool = True) -> nn.Layer:
    """3x3. A small `gain` lets a residual branch start near nothing."""
    weights = nn.initializer.Normal(std=gain * (2 / (9 * inputs)) ** 0.5)
    return nn.Conv2D(
        inputs, outputs, 3, 1, 1, weight_attr=weights, bias_attr=None if bias else False
    )


def down(inputs: int, outputs: int, norm: Norm | None = nn.BatchNorm2D) -> nn.Layer:
    halving = nn.Conv2D(inputs, outputs, 4, 2, 1, bias_attr=False if norm else None)
    return nn.Sequential(halving, *([norm(outputs)] if norm else ()), nn.LeakyReLU(LEAK))


def up(inputs: int, outputs: int, norm: Norm = nn.BatchNorm2D) -> nn.Layer:
    """It starts as a 3x3 convolution of an enlarged map, which leaves no checkerboard."""
    doubling = nn.Conv2DTranspose(inputs, outputs, 4, 2, 1, bias_attr=False)
    taps = np.eye(4, 3, dtype=np.float32) + np.eye(4, 3, -1, np.float32)
    doubling.weight.set_value(taps @ doubling.weight.numpy()[..., :3, :3] @ taps.T / 2)
    return nn.Sequential(doubling, norm(outputs), nn.ReLU())


def to_image(inputs: int, channels: int, factor: int = 2) -> nn.Layer:
    """A sub-pixel convolution (Shi et al., 2016), so that no layer works at the full size.

    The pixels of a square start alike (Aitken et al., 2017), which leaves no checkerboard.
    """
    last = conv(inputs, channels * factor**2, gain=0.1)
    last.weight.set_value(last.weight.numpy()[:channels].repeat(factor**2, axis=0))
    return nn.Sequential(last, nn.PixelShuffle(factor))


def enlarged(x: Tensor, scale: int) -> Tensor:
    size = [scale * side for side in x.shape[2:]]
    return functional.interpolate(x, size, mode="nearest") if scale > 1 else x


def painted_over(images: Tensor, outputs: Tensor) -> Tensor:
    """`outputs` hold colours, and how much of each to use (Pumarola et al., 2018).

    So a generator can keep a part of its input exactly, and can also replace one whole.
    """
    colours, logits = outputs.split(2, axis=1)
    shares = functional.sigmoid(logits)
    return shares * paddle.tanh(colours) + (1 - shares) * images


class Modulation(nn.Layer):
    """Scales and shifts each channel by the condition.

    Papers tile the condition and join it to a map, but a norm then removes most of it.
    """

    def __init__(self, conditions: int, width: int) -> None:
        super().__init__()
        weights, ones = nn.initializer.Normal(std=0.2), nn.initializer.Constant(1)
        self.scale = nn.Conv2D(conditions, width, 1, weight_attr=weights, bias_attr=ones)
        self.shift = nn.Conv2D(conditions, width, 1, weight_attr=weights, bias_attr=False)

    def forward(self, x: Tensor, conditions: Tensor) -> Tensor:
        as_map = conditions.reshape([0, 0, 1, 1])
        return x * self.scale(as_map) + self.shift(as_map)


class EncoderDecoder(nn.Layer):
    """Each level halves the maps. The decoder also reads the encoder's `shortcuts` finest ones."""

    def __init__(
        self, inputs: int, outputs: int, widths: Sequence[int], shortcuts: int, conditions: int = 0
    ) -> None:
        super().__init__()
        self.downs = nn.LayerList([down(inputs, widths[0], norm=None)])
        self.downs.extend(down(finer, coarser) for finer, coarser in pairwise(widths))
        joined = [
            width * (2 if level < shortcuts else 1) for level, width in enumerate(widths[:-1])
        ]
        self.ups = nn.LayerList(map(up, [*joined[1:], widths[-1]], widths[:-1]))
        self.modulations = nn.LayerList(Modulation(conditions, w) for w in widths if conditions)
        self.image = to_image(joined[0], outputs)
        self._shortcuts = shortcuts

    def encode(self, x: Tensor) -> list[Tensor]:
        """The finest map first."""
        maps = []
        for layer in self.downs:
            x = layer(x)
            maps.append(x)
        return maps

    def decode(self, maps: list[Tensor], conditions: Tensor | None = None) -> Tensor:
        x = maps[-1]
        for level in range(len(self.ups), -1, -1):
            if conditions is not None:
                x = self.modulations[level](x, conditions)
            if level < min(self._shortcuts, len(self.ups)):
                x = paddle.concat([x, maps[level]], axis=1)
            x = self.ups[level - 1](x) if level else self.image(x)
        return x
