"""GoogLeNet, Inception-v3 and Inception-v4 (Szegedy et al., 2014 to 2016)."""

import paddle
from paddle import nn
from paddle.vision.models import InceptionV3
from paddle.vision.models.googlenet import Inception

from paddleline.vision.backbones.families.blocks import (
    Branches,
    Kernel,
    conv,
    conv_bn,
    dropout,
    named,
    pooled,
)

# Widths of 1x1; before and of 3x3; before and of 5x5; after pooling (the paper's table 1).
_MODULES = [
    (64, 96, 128, 16, 32, 32), (128, 128, 192, 32, 96, 64), (192, 96, 208, 16, 48, 64),
    (160, 112, 224, 24, 64, 64), (128, 128, 256, 24, 64, 64), (112, 144, 288, 32, 64, 64),
    (256, 160, 320, 32, 128, 128), (256, 160, 320, 32, 128, 128), (384, 192, 384, 48, 128, 128),
]  # fmt: skip
_ROW = (1, 7)
_COLUMN = (7, 1)
_SHORT_ROW = (1, 3)
_SHORT_COLUMN = (3, 1)


class GoogLeNet(nn.Layer):
    """Built from paddle.vision's modules, as its GoogLeNet runs auxiliary heads at inference."""

    def __init__(self, outputs: int, size: int) -> None:
        super().__init__()
        inputs = 192
        modules = []
        for widths in _MODULES:
            modules.append(Inception(inputs, inputs, *widths))
            inputs = sum(widths[i] for i in (0, 2, 4, 5))
        self.stem = nn.Sequential(
            conv(3, 64, 7, 2), _halve(), conv(64, 64, 1), conv(64, 192, 3), _halve()
        )
        self.low = nn.Sequential(*modules[:2], _halve(), modules[2])
        self.middle = nn.Sequential(*modules[3:6])
        self.high = nn.Sequential(modules[6], _halve(), *modules[7:])
        self.pool = nn.Sequential(pooled(), dropout(0.4))
        self.fc = nn.Linear(inputs, outputs)
        self.aux1 = _auxiliary_head(512, outputs, size, nn.ReLU())
        self.aux2 = _auxiliary_head(528, outputs, size, nn.Identity())

    def forward(self, x: paddle.Tensor) -> paddle.Tensor | tuple[paddle.Tensor, ...]:
        low = self.low(self.stem(x))
        middle = self.middle(low)
        logits = self.fc(self.pool(self.high(middle)))
        if self.training:
            return logits, self.aux1(low), self.aux2(middle)
        return logits


def inception_v3(outputs: int, size: int) -> nn.Layer:
    whole = InceptionV3(outputs)  # its forward pass fixes the last width, which pruning changes
    return named(
        stem=whole.inception_stem,
        blocks=nn.Sequential(*whole.inception_block_list),
        pool=nn.Sequential(pooled(), whole.dropout),
        fc=whole.fc,
    )


def inception_v4(outputs: int, size: int) -> nn.Layer:
    stem = nn.Sequential(
        _reduce(3, 32),
        conv_bn(32, 32, 3, pad=False),
        conv_bn(32, 64, 3),
        Branches(_halve(), _reduce(64, 96)),
        Branches(
            _chain(160, (64, 1), then=conv_bn(64, 96, 3, pad=False)),
            _chain(160, (64, 1), (64, _COLUMN), (64, _ROW), then=conv_bn(64, 96, 3, pad=False)),
        ),
        Branches(_reduce(192, 192), _halve()),
    )
    reduction_a = Branches(
        _halve(), _reduce(384, 384), _chain(384, (192, 1), (224, 3), then=_reduce(224, 256))
    )
    reduction_b = Branches(
        _halve(),
        _chain(1024, (192, 1), then=_reduce(192, 192)),
        _chain(1024, (256, 1), (256, _ROW), (320, _COLUMN), then=_reduce(320, 320)),
    )
    stage_a = [_inception_a() for _ in range(4)]
    stage_b = [_inception_b() for _ in range(7)]
    stage_c = [_inception_c() for _ in range(3)]
    return named(
        stem=stem,
        blocks=nn.Sequential(*stage_a, reduction_a, *stage_b, reduction_b, *stage_c),
        pool=nn.Sequential(pooled(), dropout(0.2)),
        fc=nn.Linear(1536, outputs),
    )


def _inception_a() -> nn.Layer:
    return Branches(
        _pool_branch(384, 96),
        _chain(384, (96, 1)),
        _chain(384, (64, 1), (96, 3)),
        _chain(384, (64, 1), (96, 3), (96, 3)),
    )


def _inception_b() -> nn.Layer:
    return Branches(
        _pool_branch(1024, 128),
        _chain(1024, (384, 1)),
        _chain(1024, (192, 1), (224, _ROW), (256, _COLUMN)),
        _chain(1024, (192, 1), (192, _ROW), (224, _COLUMN), (224, _ROW), (256, _COLUMN)),
    )


def _inception_c() -> nn.Layer:
    def fork(inputs: int) -> nn.Layer:
        return Branches(conv_bn(inputs, 256, _SHORT_ROW), conv_bn(inputs, 256, _SHORT_COLUMN))

    return Branches(
        _pool_branch(1536, 256),
        _chain(1536, (256, 1)),
        _chain(1536, (384, 1), then=fork(384)),
        _chain(1536, (384, 1), (448, _SHORT_ROW), (512, _SHORT_COLUMN), then=fork(512)),
    )


def _chain(inputs: int, *steps: tuple[int, Kernel], then: nn.Layer | None = None) -> nn.Layer:
    """Convolutions in a row, each given by its width and its kernel."""
    layers = []
    for width, kernel in steps:
        layers.append(conv_bn(inputs, width, kernel))
        inputs = width
    if then is not None:
        layers.append(then)
    return nn.Sequential(*layers)


def _pool_branch(inputs: int, width: int) -> nn.Layer:
    return nn.Sequential(nn.AvgPool2D(3, 1, 1), conv_bn(inputs, width, 1))


def _reduce(inputs: int, width: int) -> nn.Layer:
    return conv_bn(inputs, width, 3, 2, pad=False)


def _halve() -> nn.Layer:
    return nn.MaxPool2D(3, 2)


def _auxiliary_head(inputs: int, outputs: int, size: int, act: nn.Layer) -> nn.Layer:
    # The paper's window gives a 3 x 3 map only at its own image size.
    pool = nn.AvgPool2D(5, 3) if size == 224 else nn.AdaptiveAvgPool2D(3)
    return nn.Sequential(
        pool,
        conv(inputs, 128, 1),
        nn.Flatten(),
        nn.Linear(128 * 9, 1024),
        act,
        dropout(0.7),
        nn.Linear(1024, outputs),
    )
