"""Rounds a layer's weights so that their errors cancel on real inputs.

Each weight takes up the errors of those rounded before it, as in GPTQ (Frantar et al., 2022). The
inputs' moment is taken as a product of one over channels and one over a kernel's taps, which is as
good as the whole and far cheaper.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from onnx import numpy_helper

from paddleline.compress.onnx_rewrites import activations, attributes, constants

LARGEST_WEIGHT = {7: 64, 8: 127}  # by bits, as in ONNX Runtime's quantizer
_DAMPING = 0.03  # of the mean square, as the images do not show every direction
_SAMPLES = 512  # per batch and layer


class Feedback(NamedTuple):
    """Lower triangular: how much of each earlier error a weight takes up."""

    channels: np.ndarray
    taps: np.ndarray


def feedback_by_weight(
    model: onnx.ModelProto, batches: Iterable[np.ndarray]
) -> dict[str, Feedback]:
    """Measure each layer's inputs on the batches, and return its feedback by its weight's name."""
    values = constants(model.graph)
    random = np.random.default_rng(0)
    layers = {node.input[1]: node for node in model.graph.node if _has_weight(node, values)}
    channel_moments = {name: np.zeros(()) for name in layers}
    tap_moments = {name: np.zeros(()) for name in layers}
    for seen in activations(model, {node.input[0] for node in layers.values()}, batches):
        for name, node in layers.items():
            channels, taps = _samples(node, values[name].shape, seen[node.input[0]], random)
            channel_moments[name] = channel_moments[name] + channels.T @ channels
            tap_moments[name] = tap_moments[name] + taps.T @ taps
    return {
        name: Feedback(_factor(channel_moments[name]), _factor(tap_moments[name]))
        for name in layers
    }


def round_again(
    quantized: onnx.GraphProto,
    exact: onnx.GraphProto,
    feedback: Mapping[str, Feedback],
    bits: int,
) -> None:
    """Replace the integers that the quantizer chose. Its scales stay."""
    weights = constants(exact)
    values = constants(quantized)
    for tensor in quantized.initializer:
        name = tensor.name.removesuffix("_quantized")
        if name == tensor.name or name not in feedback:
            continue
        output_axis = 0 if weights[name].ndim == 4 else -1
        steps = np.moveaxis(weights[name], output_axis, -1) / values[f"{name}_scale"]
        by_tap = steps.reshape(len(steps), -1, steps.shape[-1])
        rounded = round_with_feedback(by_tap, feedback[name], LARGEST_WEIGHT[bits])
        integers = np.moveaxis(rounded.reshape(steps.shape), -1, output_axis)
        tensor.CopyFrom(numpy_helper.from_array(integers.astype(np.int8), tensor.name))


def round_with_feedback(weights: np.ndarray, feedback: Feedback, largest: int) -> np.ndarray:
    """Round to whole numbers within ±`largest`. The axes are input channel, tap and output."""
    rounded = np.zeros(weights.shape, np.float32)
    errors = np.zeros(weights.shape, np.float32)
    for channel, exact in enumerate(weights):
        earlier = np.tensordot(feedback.channels[channel, :channel], errors[:channel], 1)
        for tap, wanted in enumerate(exact + feedback.taps @ earlier):
            corrected = wanted + feedback.taps[tap, :tap] @ errors[channel, :tap]
            rounded[channel, tap] = np.rint(corrected).clip(-largest, largest)
            errors[channel, tap] = exact[tap] - rounded[channel, tap]
    return rounded


def _has_weight(node: onnx.NodeProto, values: Mapping[str, np.ndarray]) -> bool:
    """Return whether this is a 2-D convolution or a linear layer, with a constant weight."""
    if node.op_type not in ("Conv", "MatMul") or node.input[1] not in values:
        return False
    return values[node.input[1]].ndim == (4 if node.op_type == "Conv" else 2)


def _samples(
    node: onnx.NodeProto, shape: tuple[int, ...], x: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw two sets of rows from `x`: all channels at a position, and one under the kernel."""

    def draw(array: np.ndarray, axes: int) -> np.ndarray:
        chosen = tuple(random.integers(length, size=_SAMPLES) for length in array.shape[:axes])
        return array[chosen].reshape(_SAMPLES, -1)

    if node.op_type == "MatMul":
        return draw(x, x.ndim - 1), np.ones((1, 1))
    top, left, bottom, right = attributes(node).get("pads", [0] * 4)
    padded = np.pad(x, [(0, 0), (0, 0), (top, bottom), (left, right)])
    taps = draw(sliding_window_view(padded, shape[2:], (2, 3)), 4)
    if shape[1] != x.shape[1]:  # each group reads other channels, so only the taps help each other
        return np.eye(shape[1]), taps
    return draw(np.moveaxis(x, 1, -1), 3), taps


def _factor(moment: np.ndarray) -> np.ndarray:
    """Factor the damped moment as L.T @ D @ L, and return L, which is unit lower triangular."""
    damping = _DAMPING * moment.diagonal().mean() or 1
    damped = moment + damping * np.eye(len(moment))
    upper = np.linalg.cholesky(damped[::-1, ::-1])[::-1, ::-1]
    return np.ascontiguousarray((upper / upper.diagonal()).T, np.float32)
