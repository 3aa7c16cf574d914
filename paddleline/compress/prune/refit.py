"""Fits each layer of a pruned model, in least squares, to what it gave before the cut.

A layer is fitted on the inputs that it now gets, so it also makes up for the errors before it
(Zhang et al., 2015). To need only one pass, each is solved anew as every batch reaches it.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from paddle import Tensor, nn
from scipy.linalg import cho_factor, cho_solve

from paddleline.console import progress
from paddleline.data.tensors import Tensors
from paddleline.models.model import Model

RIDGE = 0.1  # of the inputs' mean square; it pulls towards the inherited weights
MOST_INPUTS = 5000  # a layer with more per output is not fitted: the cost grows with their cube
_POSITIONS = 4096  # per batch and layer


def refit(
    pruned: Model,
    whole: Model,
    kept_outputs: Mapping[str, np.ndarray],
    batches: Sequence[Tensors],
) -> None:
    """`kept_outputs` says, by layer, which of `whole`'s output channels are left."""
    calls = _count_calls(pruned, pruned.info.preprocessing.example_inputs(1))
    fits = {}
    for name, layer in pruned.layers().items():
        if calls[name] == 1 and _can_fit(layer):
            fits[name] = _Regression(layer, kept_outputs.get(name, slice(None)))
    recorders = {name: fit.record_targets for name, fit in fits.items()}
    solvers = {name: fit.solve for name, fit in fits.items()}
    with progress("refitting", len(batches)) as advance:
        for inputs in batches:
            _run_with_hooks(whole, inputs, recorders)
            _run_with_hooks(pruned, inputs, solvers)
            advance()


class _Regression:
    """Ridge regression of one layer's weights. Its two public methods are forward hooks."""

    def __init__(self, layer: nn.Layer, kept: np.ndarray | slice) -> None:
        self._is_conv = isinstance(layer, nn.Conv2D)
        self._kept = kept
        self._random = np.random.default_rng(0)
        weight = layer.weight.numpy()
        self._inherited = weight.reshape(len(weight), -1).T if self._is_conv else weight
        self._bias = 0 if layer.bias is None else layer.bias.numpy()
        self._moment = np.zeros([len(self._inherited)] * 2, np.float32)
        self._cross_moment = np.zeros_like(self._inherited)  # of the inputs and the residuals

    def record_targets(self, _: nn.Layer, inputs: tuple[Tensor], output: Tensor) -> None:
        """Record what the whole model's layer gives, at random positions."""
        values = self._channels_last(output)
        chosen = self._random.permutation(np.prod(values.shape[:-1]))[:_POSITIONS]
        self._positions = np.unravel_index(chosen, values.shape[:-1])
        self._targets = values[self._positions][:, self._kept] - self._bias

    def solve(self, layer: nn.Layer, inputs: tuple[Tensor], _: Tensor) -> Tensor:
        """Give the layer new weights, and return its output with them."""
        patches = self._patches(layer, inputs[0])[self._positions]
        rows = patches.reshape(len(patches), -1)
        self._moment += rows.T @ rows
        self._cross_moment += rows.T @ (self._targets - rows @ self._inherited)
        damped = self._moment.copy()
        damped[np.diag_indices_from(damped)] += RIDGE * damped.diagonal().mean() or 1
        weight = self._inherited + cho_solve(cho_factor(damped.T), self._cross_moment)
        layer.weight.set_value(weight.T.reshape(layer.weight.shape) if self._is_conv else weight)
        return layer.forward(*inputs)

    def _patches(self, layer: nn.Layer, inputs: Tensor) -> np.ndarray:
        """What the layer reads for each position of its output."""
        values = self._channels_last(inputs)
        if not self._is_conv:
            return values
        vertical, horizontal = layer._updated_padding
        margins = [(0, 0), (vertical, vertical), (horizontal, horizontal), (0, 0)]
        windows = sliding_window_view(np.pad(values, margins), layer.weight.shape[2:], (1, 2))
        return windows[:, :: layer._stride[0], :: layer._stride[1]]

    def _channels_last(self, tensor: Tensor) -> np.ndarray:
        return np.moveaxis(tensor.numpy(), 1 if self._is_conv else -1, -1)


def _can_fit(layer: nn.Layer) -> bool:
    if type(layer) is nn.Linear:
        return bool(layer.weight.shape[0] <= MOST_INPUTS)
    return (
        type(layer) is nn.Conv2D
        and layer._groups == 1
        and tuple(layer._dilation) == (1, 1)
        and layer._padding_mode == "zeros"
        and layer._padding_algorithm == "EXPLICIT"
        and len(layer._updated_padding) == 2  # the same on opposite sides
        and np.prod(layer.weight.shape[1:]) <= MOST_INPUTS
    )


def _count_calls(model: Model, inputs: Tensors) -> Counter[str]:
    """Return how often one forward pass calls each layer."""
    calls: Counter[str] = Counter()

    def count(name: str, *_: object) -> None:
        calls[name] += 1

    _run_with_hooks(model, inputs, {name: partial(count, name) for name in model.layers()})
    return calls


def _run_with_hooks(model: Model, inputs: Tensors, hooks: Mapping[str, Callable[..., Any]]) -> None:
    layers = model.layers()
    handles = [layers[name].register_forward_post_hook(hook) for name, hook in hooks.items()]
    model.run_network(inputs)
    for handle in handles:
        handle.remove()
