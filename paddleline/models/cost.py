"""What a model costs, counted as papers do: convolutions and linear layers, for one sample."""

import math
from functools import partial
from typing import NamedTuple

from paddle import Tensor, nn

from paddleline.models.model import Model

_CONVOLUTIONS = (nn.Conv1D, nn.Conv2D, nn.Conv3D)
_TRANSPOSED = (nn.Conv1DTranspose, nn.Conv2DTranspose, nn.Conv3DTranspose)


class Cost(NamedTuple):
    macs: int
    activations: int  # the values that its layer puts out
    params: int


def costs_by_weight(model: Model) -> dict[str, Cost]:
    """Batch norm's running statistics are not learned, so they count as no parameters."""
    work = _work(model)
    costs = {}
    for key, tensor in model.network.state_dict().items():
        macs, activations = work.get(key, (0, 0))
        is_statistic = key.endswith(("._mean", "._variance"))
        costs[key] = Cost(macs, activations, 0 if is_statistic else int(tensor.size))
    return costs


def macs_by_weight(model: Model) -> dict[str, int]:
    """In the order in which the layers run."""
    return {key: macs for key, (macs, _) in _work(model).items()}


def count_params(model: Model) -> int:
    return sum(cost.params for cost in costs_by_weight(model).values())


def _work(model: Model) -> dict[str, tuple[int, int]]:
    work: dict[str, tuple[int, int]] = {}

    def count(key: str, layer: nn.Layer, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        macs, activations = work.get(key, (0, 0))
        work[key] = macs + _macs(layer, inputs, output), activations + math.prod(output.shape)

    hooks = [
        layer.register_forward_post_hook(partial(count, f"{name}.weight"))
        for name, layer in model.network.named_sublayers()
        if isinstance(layer, (nn.Linear, *_CONVOLUTIONS, *_TRANSPOSED)) or hasattr(layer, "macs")
    ]
    run = model.run if model.info.further_networks() else model.run_network
    run(model.info.preprocessing.example_inputs(1))
    for hook in hooks:
        hook.remove()
    return work


def _macs(layer: nn.Layer, inputs: tuple[Tensor, ...], output: Tensor) -> int:
    """Any other layer that has a `weight` can count its own, with a `macs` method."""
    if hasattr(layer, "macs"):
        return int(layer.macs(inputs, output))
    shape = layer.weight.shape
    if isinstance(layer, nn.Linear):
        return int(shape[0] * math.prod(output.shape))
    filtered = inputs[0] if isinstance(layer, _TRANSPOSED) else output  # a filter for each value
    return int(math.prod(shape[1:]) * math.prod(filtered.shape))
