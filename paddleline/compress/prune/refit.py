"""Fits each layer of a pruned model, in least squares, to what it gave before the cut.

A layer is fitted on the inputs that it now gets, so it also makes up for the errors before it
(Zhang et al., 2015). To need only one pass, each is solved anew as every batch reaches it.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from paddle import Tensor, nn
from scipy.linalg import cho_factor, cho_solve

from paddleline.console import progress
from paddleline.models.model import Model

RIDGE = 0.1  # of the inputs' mean square; it pulls towards the inherited weights
MOST_INPUTS = 5000  # of one output. The cost grows with the cube.
_POSITIONS = 4096  # per batch and layer


def refit(
    pruned: Model,
    whole: Model,
    kept_outputs: Mapping[str, np.ndarray],
    batches: Sequence[np.ndarray],
) -> None:
    """`kept_outputs` says, by layer, which of `whole`'s output channels are left."""
    calls: Counter[str] = Counter()
    counters = {name: lambda *_, name=name: calls.update([name]) for name in pruned.layers()}
    _run_with_hooks(pruned, batches[0][:1], counters)
    fits = {
        name: _Regression(layer, kept_outputs.get(name, slice(None)))
        for name, layer in pruned.layers().items()
        if calls[name] == 1 and _can_fit(layer)
    }
    with progress("refitting", len(batches)) as advance:
        for images in batches:
            _run_with_hooks(whole, images, {name: fit.aim for name, fit in fits.items()})
            _run_with_hooks(pruned, images, {name: fit.solve for name, fit in fits.items()})
            advance()


class _Regression:
    def __init__(self, layer: nn.Layer, kept: np.ndarray | slice) -> None:
        self._is_conv, self._kept = isinstance(layer, nn.Conv2D), kept
        self._random = np.random.default_rng(0)
        weight = layer.weight.numpy()
        self._inherited = weight.reshape(len(weight), -1).T if self._is_conv else weight
        self._bias = 0 if layer.bias is None else layer.bias.numpy()
        self._moment = np.zeros([len(self._inherited)] * 2, np.float32)
        self._pull = np.zeros_like(self._inherited)

    def aim(self, _: nn.Layer, inputs: tuple[Tensor], output: Tensor) -> None:
        """Note what the whole model's layer gives, at some positions."""
        values = self._channels_last(output)
        chosen = self._random.permutation(np.prod(values.shape[:-1]))[:_POSITIONS]
        self._where = np.unravel_index(chosen, values.shape[:-1])
        self._wanted = values[self._where][:, self._kept] - self._bias

    def solve(self, layer: nn.Layer, inputs: tuple[Tensor], _: Tensor) -> Tensor:
        """Give the layer new weights, and return its output with them."""
        patches = self._patches(layer, inputs[0])[self._where]
        rows = patches.reshape(len(patches), -1)
        self._moment += rows.T @ rows
        self._pull += rows.T @ (self._wanted - rows @ self._inherited)
        damped = self._moment.copy()
        damped[np.diag_indices_from(damped)] += RIDGE * damped.diagonal().mean() or 1
        weight = self._inherited + cho_solve(cho_factor(damped.T), self._pull)
        layer.weight.set_value(weight.T.reshape(layer.weight.shape) if self._is_conv else weight)
        return layer.forward(*inputs)

    def _patches(self, layer: nn.Layer, inputs: Tensor) -> np.ndarray:
        """What the layer reads for each position of its output."""
        values = self._channels_last(inputs)
        if not self._is_conv:
            return values
        margins = [(0, 0), *((side, side) for side in layer._updated_padding), (0, 0)]
        windows = sliding_window_view(np.pad(values, margins), layer.weight.shape[2:], (1, 2))
        return windows[:, :: layer._stride[0], :: layer._stride[1]]

    def _channels_last(self, tensor: Tensor) -> np.ndarray:
        return np.moveaxis(tensor.numpy(), 1 if self._is_conv else -1, -1)


def _can_fit(layer: nn.Layer) -> bool:
    if type(layer) is nn.Linear:
        return bool(layer.weight.shape[0] <= MOST_INPUTS)
    return (
        type(layer) is nn.Conv2D
        and (layer._groups, *layer._dilation, layer._padding_mode) == (1, 1, 1, "zeros")
        and (layer._padding_algorithm, len(layer._updated_padding)) == ("EXPLICIT", 2)
        and np.prod(layer.weight.shape[1:]) <= MOST_INPUTS
    )


def _run_with_hooks(
    model: Model, images: np.ndarray, hooks: Mapping[str, Callable[..., Any]]
) -> None:
    layers = model.layers()
    handles = [layers[name].register_forward_post_hook(hook) for name, hook in hooks.items()]
    model.infer(images)
    for handle in handles:
        handle.remove()
