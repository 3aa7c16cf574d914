"""What a model costs, counted as papers do: convolutions and linear layers, for one image."""

import math
from functools import partial
from typing import NamedTuple

import paddle
from paddle import nn

from paddleline.models.classifier import Classifier


class Cost(NamedTuple):
    macs: int
    activations: int  # the values that its layer puts out
    params: int


def costs_by_weight(model: Classifier) -> dict[str, Cost]:
    """Batch norm's running statistics are not learned, so they count as no parameters."""
    work = _work(model)
    return {
        key: Cost(
            *work.get(key, (0, 0)), 0 if key.endswith(("._mean", "._variance")) else int(t.size)
        )
        for key, t in model.network.state_dict().items()
    }


def macs_by_weight(model: Classifier) -> dict[str, int]:
    """In the order in which the layers run."""
    return {key: macs for key, (macs, _) in _work(model).items()}


def count_params(model: Classifier) -> int:
    return sum(cost.params for cost in costs_by_weight(model).values())


def _work(model: Classifier) -> dict[str, tuple[int, int]]:
    work: dict[str, tuple[int, int]] = {}

    def count(key: str, layer: nn.Layer, _inputs: object, output: paddle.Tensor) -> None:
        shape, outputs = layer.weight.shape, math.prod(output.shape)
        per_output = shape[0] if isinstance(layer, nn.Linear) else math.prod(shape[1:])
        macs, activations = work.get(key, (0, 0))
        work[key] = macs + per_output * outputs, activations + outputs

    hooks = [
        layer.register_forward_post_hook(partial(count, f"{name}.weight"))
        for name, layer in model.network.named_sublayers()
        if isinstance(layer, nn.Conv2D | nn.Linear)
    ]
    model.probe()
    for hook in hooks:
        hook.remove()
    return work
