"""A shallow network that learns small images in few epochs.

After Page's ResNet9 (2018) and Jordan's airbench (2024): a whitened input, then wide layers at low
resolution, which is also what a processor is quickest at.
"""

import numpy as np
import paddle
from paddle import nn

from paddleline.vision.backbones.families.blocks import Skip, conv_bn, named, pooled

# The principal axes of photos' colours and of their 2 x 2 patches, and about their spread on each.
_COLOURS = {(1, 1, 1): 3, (1, 0, -1): 0.7, (1, -2, 1): 0.5}
_PATCHES = {(1, 1, 1, 1): 4, (1, -1, 1, -1): 0.7, (1, 1, -1, -1): 0.7, (1, -1, -1, 1): 0.25}


def sprint_net(outputs: int, size: int, width: int = 64) -> nn.Layer:
    """`width` is that of the first stage."""
    whiten = _whitening()
    inputs = whiten.weight.shape[0]
    stages = []
    for stage_width in (width, 2 * width, 4 * width):
        # Pooling before batch norm would train faster, but then it could not be folded for INT8.
        widen = conv_bn(inputs, stage_width, 3), nn.MaxPool2D(2)
        stages.append(nn.Sequential(*widen, Skip(conv_bn(stage_width, stage_width, 3))))
        inputs = stage_width
    return named(
        whiten=whiten,
        relu=nn.ReLU(),
        stages=nn.Sequential(*stages),
        pool=pooled(),
        fc=nn.Linear(inputs, outputs),
    )


def _whitening() -> nn.Conv2D:
    """Fixed filters that whiten 2 x 2 patches. Each comes in both signs, as a ReLU follows."""
    colours = [np.divide(axis, spread) for axis, spread in _COLOURS.items()]
    patches = [np.divide(axis, spread) for axis, spread in _PATCHES.items()]
    filters = np.kron(colours, patches).reshape(-1, 3, 2, 2).astype(np.float32)
    start = nn.initializer.Assign(np.concatenate([filters, -filters]))
    fixed = paddle.ParamAttr(initializer=start, trainable=False)
    return nn.Conv2D(3, 2 * len(filters), 2, weight_attr=fixed, bias_attr=False)
