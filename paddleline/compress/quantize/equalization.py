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

from paddleline.compress.quantize.onnx_rewrites import (
    activations,
    attributes,
    constants,
    readers,
    set_constants,
)

_MOST_GAIN = 32  # a channel that was nearly silent in calibration may not always be


class _Stream(NamedTuple):
    """Activations that share their channels."""

    rounded: list[str]  # those that INT8 will round
    writers: list[onnx.NodeProto]
    readers: list[onnx.NodeProto]


def equalize(model: onnx.ModelProto, batches: Iterable[np.ndarray]) -> None:
    values = constants(model.graph)
    if not (streams := list(_streams(model.graph, values))):
        return
    peaks: dict[str, np.ndarray] = {}
    for seen in activations(model, [name for each in streams for name in each.rounded], batches):
        for name, x in seen.items():
            peaks[name] = np.maximum(peaks.get(name, 0), np.abs(x).max((0, 2, 3)))

    changed = set()
    for stream in streams:
        own = np.max([peaks[name] for name in stream.rounded], axis=0)
        gain = (own.max() / np.maximum(own, 1e-9)).clip(1, _MOST_GAIN)
        # A depthwise filter's scales are per channel, so it takes any gain. Another's weights
        # would lose the precision that the activations win, so the two share.
        if not all(_is_depthwise(node, values) for node in stream.readers):
            gain = np.sqrt(gain)
        for key in (key for node in stream.writers for key in node.input[1:]):
            values[key] = (values[key].T * gain).T
            changed.add(key)
        for node in stream.readers:
            shape = (-1, 1, 1, 1) if _is_depthwise(node, values) else (1, -1, 1, 1)
            values[node.input[1]] = values[node.input[1]] / gain.reshape(shape)
            changed.add(node.input[1])
    set_constants(model.graph, {key: values[key] for key in sorted(changed)})


def _streams(graph: onnx.GraphProto, values: Mapping[str, np.ndarray]) -> Iterator[_Stream]:
    """Those that only convolutions write and read, and that are worth evening out."""
    makers = {name: node for node in graph.node for name in node.output}
    read_by, joined = readers(graph), DisjointSet(makers)
    links = ("Relu", "Add")
    for node in (node for node in graph.node if node.op_type in links):
        for name in node.input:
            joined.add(name)
            joined.merge(name, node.output[0])
    outputs = {output.name for output in graph.output}
    for members in sorted(map(sorted, joined.subsets())):
        if not makers.keys() >= set(members) or outputs.intersection(members):
            continue
        kinds = {makers[name].op_type for name in members}
        writers = [makers[name] for name in members if makers[name].op_type not in links]
        users = [node for name in members for node in read_by[name] if node.op_type not in links]
        if not users or not all(_can_scale(node, values, read_by) for node in (*writers, *users)):
            continue
        if len({len(values[node.input[1]]) for node in writers}) > 1:  # a sum that broadcasts
            continue
        if "Relu" not in kinds or any(_is_depthwise(node, values) for node in (*writers, *users)):
            before_relu = {makers[n].input[0] for n in members if makers[n].op_type == "Relu"}
            yield _Stream([name for name in members if name not in before_relu], writers, users)


def _can_scale(
    node: onnx.NodeProto,
    values: Mapping[str, np.ndarray],
    read_by: Mapping[str, list[onnx.NodeProto]],
) -> bool:
    """A dense or depthwise convolution, with weights that no other layer uses."""
    if node.op_type != "Conv":
        return False
    if not all(name in values and len(read_by[name]) == 1 for name in node.input[1:]):
        return False
    return attributes(node).get("group", 1) == 1 or _is_depthwise(node, values)


def _is_depthwise(node: onnx.NodeProto, values: Mapping[str, np.ndarray]) -> bool:
    return bool(
        1 < attributes(node).get("group", 1) == len(values[node.input[1]])
        and values[node.input[1]].shape[1] == 1
    )
