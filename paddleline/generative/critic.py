"""A GAN's discriminator: a PatchGAN (Isola et al., 2017), with spectral norm."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import paddle
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.generative.layers import LEAK
from paddleline.generative.pretrained import PretrainedMaps
from paddleline.models.device_tensors import floats, in_float32

FIRST_ITERATIONS = 10  # of the power method. Later, one for each step keeps up with the weights.
GAIN = 2  # each layer's spectral norm. At 1, fine detail fades before the last layer.


class Verdict(NamedTuple):
    realness: Tensor  # by image and patch
    logits: Tensor | None  # by image and class


class Critic(nn.Layer):
    """With classes, it also tells them apart, and judges an image as one of its own class.

    That is the projection of Miyato and Koyama (2018). Where `shape` is given, the last layer
    sees the whole of an image of that shape, and else one patch at a time.
    """

    def __init__(
        self,
        channels: int,
        width: int,
        depth: int,
        spectral_norm: bool,
        random: np.random.Generator,
        classes: int = 0,
        shape: Sequence[int] | None = None,
        pretrained: PretrainedMaps | None = None,
    ) -> None:
        """`random` draws the first weights, so that they are the same on every device."""
        super().__init__()
        filters = partial(_Filter, spectral_norm=spectral_norm, random=random)
        widths = [channels, *(width * 2 ** min(level, 3) for level in range(depth))]
        last = [side // 2**depth for side in shape] if shape else [3, 3]
        sizes = [[outputs, inputs, 4, 4] for inputs, outputs in pairwise(widths)]
        sizes.append([1 + 2 * classes, widths[-1], *last])
        self.heads = nn.LayerList([_Head(map(filters, sizes), 2, 0 if shape else 1)])
        for inputs in pretrained.backbone.widths if pretrained else ():
            sizes = [[4 * width, inputs, 3, 3], [1 + 2 * classes, 4 * width, 1, 1]]
            self.heads.append(_Head(map(filters, sizes), 1, 0))
        self._pretrained = pretrained
        self._classes = classes

    def forward(self, images: Tensor, classes: Tensor | None) -> list[Verdict]:
        """One on the pixels, and one on each pretrained map. `classes` are one-hot, or signs."""
        seen = [images, *(self._pretrained(images) if self._pretrained else ())]
        return [self._verdict(head(x), classes) for head, x in zip(self.heads, seen, strict=True)]

    def plain_realness(self, images: Tensor, classes: Tensor | None) -> Tensor:
        """Of the pixels, on Paddle's own kernels, which have second gradients."""
        head = self.heads[0]
        return self._verdict(head.convolutions.convolved(images, *head.weights()), classes).realness

    def iterate(self) -> None:
        for own in (own for head in self.heads for own in head.filters):
            own.iterate()

    def _verdict(self, outputs: Tensor, classes: Tensor | None) -> Verdict:
        (maps,) = in_float32([outputs])
        if not self._classes:
            return Verdict(maps.reshape([0, -1]), None)  # `flatten` has no second gradient
        maps = maps.reshape([0, 0, -1])
        realness, by_class, logits = maps.split([1, self._classes, self._classes], axis=1)
        if classes is not None:
            realness = realness + classes.unsqueeze(1) @ by_class
        return Verdict(realness.reshape([0, -1]), logits.mean(2))


class _Head(nn.Layer):
    def __init__(self, filters: Iterable[nn.Layer], stride: int, last_padding: int) -> None:
        super().__init__()
        self.filters = nn.LayerList(filters)
        self.convolutions = _Convolutions(stride, last_padding)

    def forward(self, x: Tensor) -> Tensor:
        return self.convolutions(x, *self.weights())

    def weights(self) -> list[Tensor]:
        return [tensor for own in self.filters for tensor in (own.normalized(), own.bias)]


class _Filter(nn.Layer):
    """A convolution's weights. Paddle's own spectral norm would iterate at every forward pass."""

    def __init__(self, size: list[int], spectral_norm: bool, random: np.random.Generator) -> None:
        super().__init__()
        self.weight = self.create_parameter(size)
        self.weight.set_value(random.normal(0, np.prod(size[1:]) ** -0.5, size).astype(np.float32))
        self.bias = self.create_parameter(size[:1], is_bias=True)
        # Not 0, or a cut-out would sit on the activation's kink, whose slope differs by device.
        self.bias.set_value(random.normal(0, 0.01, size[0]).astype(np.float32))
        self._is_normalized = spectral_norm
        self.register_buffer("left", floats(random.standard_normal((1, size[0]))))
        for _ in range(FIRST_ITERATIONS):
            self.iterate()

    def iterate(self) -> None:
        """Bring `left` closer to the first left singular vector."""
        if self._is_normalized:
            matrix = self.weight.detach().flatten(1)
            left = paddle.matmul(self.left @ matrix, matrix, transpose_y=True)
            paddle.assign(functional.normalize(left), self.left)

    def normalized(self) -> Tensor:
        if not self._is_normalized:
            return self.weight
        flat = self.weight.flatten(1)
        factor = GAIN * (self.left @ flat).square().sum().rsqrt()
        # A product with a 1x1 matrix: Paddle's CPU kernels are slow to broadcast a number.
        scaled = factor.reshape([1, 1]) @ flat.reshape([1, -1])
        return scaled.reshape(self.weight.shape)


class _Convolutions(nn.Layer):
    """It is given its weights, so that the fast kernels need to know nothing of spectral norm."""

    traceable = True

    def __init__(self, stride: int, last_padding: int) -> None:
        super().__init__()
        self._stride = stride
        self._last_padding = last_padding

    def forward(self, x: Tensor, *weights: Tensor) -> Tensor:
        return self.convolved(x, *weights)

    def convolved(self, x: Tensor, *weights: Tensor) -> Tensor:
        for place in range(0, len(weights) - 2, 2):
            x = functional.conv2d(x, *weights[place : place + 2], self._stride, 1)
            x = functional.leaky_relu(x, LEAK)
        return functional.conv2d(x, *weights[-2:], padding=self._last_padding)
