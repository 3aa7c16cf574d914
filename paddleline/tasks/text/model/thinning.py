"""Removes an encoder's least useful layers and attention heads."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import paddle
from paddle import Tensor, nn

from paddleline.data.tensors import Tensors
from paddleline.models.model import Weights

_IN_BLOCK = re.compile(r"encoder\.blocks\.(\d+)\.(.*)")


def with_fewer_layers(model: Any, count: int, batches: Sequence[Tensors]) -> Any:
    """One at a time, it takes out the layer without which the last states change least."""
    encoder = model.network.encoder
    blocks = encoder.blocks
    model.eval()

    def states(numbers: list[int]) -> Tensor:
        encoder.blocks = type(blocks)(blocks[number] for number in numbers)
        with paddle.no_grad():
            return paddle.concat([model.token_states(inputs) for inputs in batches])

    kept = list(range(len(blocks)))
    expected = states(kept)
    while len(kept) > count:
        choices = [[number for number in kept if number != gone] for gone in kept]
        kept = min(choices, key=lambda own: float((states(own) - expected).square().mean()))
    encoder.blocks = blocks

    weights = {}
    for key, values in model.weights().items():
        found = _IN_BLOCK.fullmatch(key)
        if not found:
            weights[key] = values
        elif int(found[1]) in kept:
            weights[f"encoder.blocks.{kept.index(int(found[1]))}.{found[2]}"] = values
    return model.with_weights(weights, options=model.info.options | {"depth": len(kept)})


def with_fewer_heads(model: Any, count: int, batches: Sequence[Tensors]) -> Any:
    """Each layer keeps the heads whose contribution varies most. The others leave their mean."""
    weights = model.weights()
    head_width = model.info.options["head_width"]
    for number, mixed in enumerate(_mixed_values(model, batches)):
        _cut_heads(weights, f"encoder.blocks.{number}", mixed, head_width, count)
    return model.with_weights(weights)


def _mixed_values(model: Any, batches: Sequence[Tensors]) -> list[np.ndarray]:
    """For each layer, what its heads give for each token."""
    blocks = list(model.network.encoder.blocks.children())
    seen: list[list[np.ndarray]] = [[] for _ in blocks]

    def record(own: list[np.ndarray], _: nn.Layer, inputs: tuple[Tensor]) -> None:
        own.append(inputs[0].flatten(0, 1).numpy())

    pairs = zip(blocks, seen, strict=True)
    hooks = [block.merge.register_forward_pre_hook(partial(record, own)) for block, own in pairs]
    for inputs in batches:
        model.run_network(inputs)
    for hook in hooks:
        hook.remove()
    return list(map(np.concatenate, seen))


def _cut_heads(weights: Weights, block: str, mixed: np.ndarray, width: int, count: int) -> None:
    merge = weights[f"{block}.merge.weight"]
    columns = np.arange(len(merge)).reshape(-1, width)
    spread = [(mixed[:, own] @ merge[own]).var(0).sum() for own in columns]
    order = np.argsort(spread, kind="stable")[::-1]
    kept, gone = np.sort(columns[order[:count]], axis=None), columns[order[count:]].ravel()
    weights[f"{block}.merge.bias"] = (
        weights[f"{block}.merge.bias"] + mixed[:, gone].mean(0) @ merge[gone]
    )
    weights[f"{block}.merge.weight"] = merge[kept]
    of_all_three = np.concatenate([kept + part * len(merge) for part in range(3)])
    for key in (f"{block}.qkv.weight", f"{block}.qkv.bias"):
        weights[key] = weights[key][..., of_all_three]
