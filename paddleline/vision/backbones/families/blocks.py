"""The parts that the convolutional families share."""

from collections.abc import Callable
from functools import partial

import paddle
from paddle import nn

Activation = Callable[[], nn.Layer]
Kernel = int | tuple[int, int]

# PaddleClas's weights expect a dropout that scales at inference, not in training.
dropout = partial(nn.Dropout, mode="downscale_in_infer")


def conv(
    inputs: int, outputs: int, kernel: Kernel, stride: int = 1, groups: int = 1, pad: bool = True
) -> nn.Conv2D:
    sides = (kernel, kernel) if isinstance(kernel, int) else kernel
    padding = [side // 2 if pad else 0 for side in sides]
    return nn.Conv2D(inputs, outputs, sides, stride, padding, groups=groups, bias_attr=False)


def conv_bn(
    inputs: int,
    outputs: int,
    kernel: Kernel,
    stride: int = 1,
    groups: int = 1,
    act: Activation | None = nn.ReLU,
    pad: bool = True,
) -> nn.Sequential:
    layers = [conv(inputs, outputs, kernel, stride, groups, pad), nn.BatchNorm2D(outputs)]
    if act:
        layers.append(act())
    return nn.Sequential(*layers)


def pooled() -> nn.Sequential:
    return nn.Sequential(nn.AdaptiveAvgPool2D(1), nn.Flatten())


def named(**layers: nn.Layer) -> nn.Sequential:
    return nn.Sequential(*layers.items())


def rounded_width(width: float) -> int:
    """The nearest multiple of 8 that loses at most a tenth."""
    nearest = max(8, int(width + 4) // 8 * 8)
    return nearest + 8 if nearest < 0.9 * width else nearest


class SqueezeExcite(nn.Layer):
    """Scales each channel by a gate computed from global average pooling (Hu et al., 2017)."""

    def __init__(self, width: int, reduction: int, gate: Activation = nn.Sigmoid) -> None:
        super().__init__()
        self.fc1 = nn.Conv2D(width, width // reduction, 1)
        self.fc2 = nn.Conv2D(width // reduction, width, 1)
        self.gate = gate()

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        summary = nn.functional.relu(self.fc1(nn.functional.adaptive_avg_pool2d(x, 1)))
        return x * self.gate(self.fc2(summary))


class Skip(nn.Sequential):
    """Adds its input to the result of its layers."""

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        y = x
        for layer in self.children():
            y = layer(y)
        return x + y


class Branches(nn.LayerList):
    """Gives every branch the same input, and joins their channels."""

    def __init__(self, *branches: nn.Layer) -> None:
        super().__init__(branches)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return paddle.concat([branch(x) for branch in self.children()], axis=1)
