"""What a model costs, counted as papers do: convolutions and linear layers, for one image."""

import math
from functools import partial

import numpy as np
import paddle
from paddle import nn

from paddleline.models.classifier import Classifier


def macs_by_weight(model: Classifier) -> dict[str, int]:
    """The multiply-accumulates that each weight tensor takes part in."""
    macs: dict[str, int] = {}

    def count(key: str, layer: nn.Layer, _inputs: object, output: paddle.Tensor) -> None:
        shape = layer.weight.shape
        per_output = shape[0] if isinstance(layer, nn.Linear) else math.prod(shape[1:])
        macs[key] = macs.get(key, 0) + per_output * math.prod(output.shape)

    hooks = [
        layer.register_forward_post_hook(partial(count, f"{name}.weight"))
        for name, layer in model.network.named_sublayers()
        if isinstance(layer, nn.Conv2D | nn.Linear)
    ]
    model.infer(np.zeros(model.input_spec(1).shape, np.uint8))
    for hook in hooks:
        hook.remove()
    return macs


def count_params(model: Classifier) -> int:
    """Batch norm's running statistics are not learned, so they do not count."""
    named = model.network.named_parameters()
    return sum(math.prod(p.shape) for key, p in named if not key.endswith(("_mean", "_variance")))
