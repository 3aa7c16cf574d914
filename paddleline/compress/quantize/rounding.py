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

from paddleline.compress.quantize.onnx_rewrites import activations, attributes, constants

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
    values, random = constants(model.graph), np.random.default_rng(0)
    layers = {
        node.input[1]: node
        for node in model.graph.node
        if node.op_type in ("Conv", "MatMul")
        and np.ndim(values.get(node.input[1], 0)) == (4 if node.op_type == "Conv" else 2)
    }
    sums: dict[str, list[np.ndarray]] = {name: [np.zeros(()), np.zeros(())] for name in layers}
    for seen in activations(model, {node.input[0] for node in layers.values()}, batches):
        for name, node in layers.items():
            rows = _samples(node, values[name].shape, seen[node.input[0]], random)
            sums[name] = [total + x.T @ x for total, x in zip(sums[name], rows, strict=True)]
    return {name: Feedback(*map(_factor, moments)) for name, moments in sums.items()}


def round_again(
    quantized: onnx.GraphProto,
    exact: onnx.GraphProto,
    feedback: Mapping[str, Feedback],
    bits: int,
) -> None:
    """Replace the integers that the quantizer chose. Its scales stay."""
    weights, values = constants(exact), constants(quantized)
    for tensor in quantized.initializer:
        if (name := tensor.name.removesuffix("_quantized")) in feedback and name != tensor.name:
            is_conv = weights[name].ndim == 4
            steps = np.moveaxis(weights[name], 0 if is_conv else -1, -1) / values[f"{name}_scale"]
            by_tap = steps.reshape(len(steps), -1, steps.shape[-1])
            whole = round_with_feedback(by_tap, feedback[name], LARGEST_WEIGHT[bits])
            integers = np.moveaxis(whole.reshape(steps.shape), -1, 0 if is_conv else -1)
            tensor.CopyFrom(numpy_helper.from_array(integers.astype(np.int8), tensor.name))


def round_with_feedback(weights: np.ndarray, feedback: Feedback, largest: int) -> np.ndarray:
    """For weights by input channel, tap and output."""
    whole, errors = np.zeros((2, *weights.shape), np.float32)
    for channel, (exact, own) in enumerate(zip(weights, errors, strict=True)):
        earlier = np.tensordot(feedback.channels[channel, :channel], errors[:channel], 1)
        for tap, wanted in enumerate(exact + feedback.taps @ earlier):
            rounded = np.rint(wanted + feedback.taps[tap, :tap] @ own[:tap])
            whole[channel, tap] = rounded.clip(-largest, largest)
            own[tap] = exact[tap] - whole[channel, tap]
    result: np.ndarray = whole
    return result


def _samples(
    node: onnx.NodeProto, shape: tuple[int, ...], x: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Of the channels at one position, and of one channel under the kernel."""

    def some(array: np.ndarray, axes: int) -> np.ndarray:
        chosen = tuple(random.integers(length, size=_SAMPLES) for length in array.shape[:axes])
        return array[chosen].reshape(_SAMPLES, -1)

    if node.op_type == "MatMul":
        return some(x, x.ndim - 1), np.ones((1, 1))
    given = attributes(node)
    top, left, bottom, right = given.get("pads", [0] * 4)
    padded = np.pad(x, [(0, 0), (0, 0), (top, bottom), (left, right)])
    taps = some(sliding_window_view(padded, shape[2:], (2, 3)), 4)
    # Each group reads other channels, so there only the taps help each other.
    return some(np.moveaxis(x, 1, -1), 3) if shape[1] == x.shape[1] else np.eye(shape[1]), taps


def _factor(moment: np.ndarray) -> np.ndarray:
    damped = moment + (_DAMPING * moment.diagonal().mean() or 1) * np.eye(len(moment))
    upper = np.linalg.cholesky(damped[::-1, ::-1])[::-1, ::-1]
    return np.ascontiguousarray((upper / upper.diagonal()).T, np.float32)
