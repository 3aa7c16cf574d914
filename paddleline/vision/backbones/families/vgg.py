"""VGG (Simonyan and Zisserman, 2014). PaddleClas's has no biases in its convolutions."""

from paddle import nn

from paddleline.vision.backbones.families.blocks import conv, dropout, named

_CONVS = {11: (1, 1, 2, 2, 2), 13: (2, 2, 2, 2, 2), 16: (2, 2, 3, 3, 3), 19: (2, 2, 4, 4, 4)}
_WIDTHS = (64, 128, 256, 512, 512)
_HIDDEN = 4096


def vgg(outputs: int, size: int, depth: int) -> nn.Layer:
    inputs = 3
    blocks = []
    for width, count in zip(_WIDTHS, _CONVS[depth], strict=True):
        layers = []
        for _ in range(count):
            layers += [conv(inputs, width, 3), nn.ReLU()]
            inputs = width
        blocks.append(nn.Sequential(*layers, nn.MaxPool2D(2)))
    flat = inputs * max(1, size // 32) ** 2
    return named(
        blocks=nn.Sequential(*blocks),
        flatten=nn.Flatten(),
        fc1=nn.Sequential(nn.Linear(flat, _HIDDEN), nn.ReLU(), dropout(0.5)),
        fc2=nn.Sequential(nn.Linear(_HIDDEN, _HIDDEN), nn.ReLU(), dropout(0.5)),
        fc=nn.Linear(_HIDDEN, outputs),
    )
