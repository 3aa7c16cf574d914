"""Evens out the ranges of channels that must share one INT8 scale (Nagel et al., 2019).

ReLU and sums commute with scaling, so the layers that write a channel can raise it, and those that
read it can lower it again. Ranges differ most beside depthwise convolutions, and in the residual
streams of mobile networks, which have no activation to rein them in.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import onnx
from scipy.cluster.hierarchy import DisjointSet

from paddleline.compress.onnx_rewrites import (
    activations,
    attributes,
    constants,
    readers,
    set_constants,
)

_MOST_GAIN = 32  # a channel that was nearly silent in calibration may not always be
_PASS_THROUGH = ("Relu", "Add")  # these commute with scaling


class _Stream(NamedTuple):
    """Activations that share their channels."""

    rounded: list[str]  # those that INT8 will round
    writers: list[onnx.NodeProto]
    readers: list[onnx.NodeProto]


def equalize(model: onnx.ModelProto, batches: Iterable[np.ndarray]) -> None:
    """Rescale the model's weights in place. Its float outputs stay the same."""
    values = constants(model.graph)
    streams = list(_streams(model.graph, values))
    if not streams:
        return
    peaks = _channel_peaks(model, streams, batches)
    changed: set[str] = set()
    for stream in streams:
        rescaled = _rescaled_weights(stream, _gain(stream, peaks, values), values)
        values.update(rescaled)
        changed.update(rescaled)
    set_constants(model.graph, {key: values[key] for key in sorted(changed)})


def _channel_peaks(
    model: onnx.ModelProto, streams: list[_Stream], batches: Iterable[np.ndarray]
) -> dict[str, np.ndarray]:
    """Return each channel's largest magnitude, by activation."""
    names = [name for stream in streams for name in stream.rounded]
    peaks: dict[str, np.ndarray] = {}
    for seen in activations(model, names, batches):
        for name, x in seen.items():
            peaks[name] = np.maximum(peaks.get(name, 0), np.abs(x).max((0, 2, 3)))
    return peaks


def _gain(
    stream: _Stream, peaks: Mapping[str, np.ndarray], values: Mapping[str, np.ndarray]
) -> np.ndarray:
    """Return the factor that raises each channel towards the stream's largest."""
    peak = np.max([peaks[name] for name in stream.rounded], axis=0)
    gain: np.ndarray = (peak.max() / np.maximum(peak, 1e-9)).clip(1, _MOST_GAIN)
    # A depthwise filter's scales are per channel, so it takes any gain. A dense filter's weights
    # would lose the precision that the activations win, so the two share the gain.
    if not all(_is_depthwise(node, values) for node in stream.readers):
        gain = np.sqrt(gain)
    return gain


def _rescaled_weights(
    stream: _Stream, gain: np.ndarray, values: Mapping[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """Multiply the writers' weights and biases by the gain, and divide the readers' weights."""
    rescaled = {}
    for node in stream.writers:
        for key in node.input[1:]:
            rescaled[key] = (values[key].T * gain).T
    for node in stream.readers:
        key = node.input[1]
        weight = rescaled.get(key, values[key])  # a layer may both write and read a stream
        shape = (-1, 1, 1, 1) if _is_depthwise(node, values) else (1, -1, 1, 1)
        rescaled[key] = weight / gain.reshape(shape)
    return rescaled


def _streams(graph: onnx.GraphProto, values: Mapping[str, np.ndarray]) -> Iterator[_Stream]:
    """Yield the streams that only convolutions write and read, and that are worth evening out."""
    made_by = {name: node for node in graph.node for name in node.output}
    read_by = readers(graph)
    outputs = {output.name for output in graph.output}
    for members in _connected_activations(graph):
        if any(name not in made_by or name in outputs for name in members):
            continue
        producers = [made_by[name] for name in members]
        consumers = [node for name in members for node in read_by[name]]
        writers = [node for node in producers if node.op_type not in _PASS_THROUGH]
        users = [node for node in consumers if node.op_type not in _PASS_THROUGH]
        layers = writers + users
        if not users or not all(_can_scale(node, values, read_by) for node in layers):
            continue
        widths = {len(values[node.input[1]]) for node in writers}
        if len(widths) > 1:  # a sum that broadcasts
            continue
        before_relu = {node.input[0] for node in producers if node.op_type == "Relu"}
        if not before_relu or any(_is_depthwise(node, values) for node in layers):
            yield _Stream([name for name in members if name not in before_relu], writers, users)


def _connected_activations(graph: onnx.GraphProto) -> list[list[str]]:
    """Partition the activations into sets that ReLUs and sums connect."""
    connected = DisjointSet(name for node in graph.node for name in node.output)
    for node in graph.node:
        if node.op_type in _PASS_THROUGH:
            for name in node.input:
                connected.add(name)
                connected.merge(name, node.output[0])
    return sorted(map(sorted, connected.subsets()))


def _can_scale(
    node: onnx.NodeProto,
    values: Mapping[str, np.ndarray],
    read_by: Mapping[str, list[onnx.NodeProto]],
) -> bool:
    """Return whether this is a dense or depthwise convolution that shares no weights."""
    if node.op_type != "Conv":
        return False
    if not all(name in values and len(read_by[name]) == 1 for name in node.input[1:]):
        return False
    return attributes(node).get("group", 1) == 1 or _is_depthwise(node, values)


def _is_depthwise(node: onnx.NodeProto, values: Mapping[str, np.ndarray]) -> bool:
    groups = attributes(node).get("group", 1)
    return bool(groups > 1 and values[node.input[1]].shape[:2] == (groups, 1))
