"""Changes to a float ONNX graph that keep its outputs, and make its INT8 form faster or finer."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

import numpy as np
import onnx
from onnx import helper, numpy_helper

from paddleline.deploy.runtime import cpu_session

_MOST_GAIN = 32  # a channel that was nearly silent in calibration may not always be


def constants(graph: onnx.GraphProto) -> dict[str, np.ndarray]:
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}


def set_constants(graph: onnx.GraphProto, values: Mapping[str, np.ndarray]) -> None:
    present = {tensor.name: tensor for tensor in graph.initializer}
    for name, array in values.items():
        tensor = present.get(name) or graph.initializer.add()
        tensor.CopyFrom(numpy_helper.from_array(np.asarray(array, np.float32), name))


def attributes(node: onnx.NodeProto) -> dict:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


def readers(graph: onnx.GraphProto) -> dict[str, list[onnx.NodeProto]]:
    found = defaultdict(list)
    for node in graph.node:
        for name in node.input:
            found[name].append(node)
    return found


def replace_nodes(graph: onnx.GraphProto, nodes: list[onnx.NodeProto]) -> None:
    copies = [onnx.NodeProto.FromString(node.SerializeToString()) for node in nodes]
    del graph.node[:]
    graph.node.extend(copies)


def activations(
    model: onnx.ModelProto, names: Collection[str], batches: Iterable[np.ndarray]
) -> Iterator[dict[str, np.ndarray]]:
    watched = onnx.ModelProto.FromString(model.SerializeToString())
    watched.graph.output.extend(onnx.ValueInfoProto(name=name) for name in sorted(names))
    session = cpu_session(watched.SerializeToString())
    for images in batches:
        yield dict(zip(names, session.run(list(names), {"images": images}), strict=False))


def spell_out_hard_sigmoids(graph: onnx.GraphProto) -> None:
    """ONNX Runtime has no integer HardSigmoid, but it has Mul and Add, and a Clip is free."""
    nodes = []
    for node in graph.node:
        if node.op_type != "HardSigmoid":
            nodes.append(node)
            continue
        (x,), (y,), given = node.input, node.output, {"alpha": 0.2, "beta": 0.5} | attributes(node)
        values = {"alpha": given["alpha"], "beta": given["beta"], "low": 0, "high": 1}
        set_constants(graph, {f"{y}.{key}": np.array(value) for key, value in values.items()})
        nodes += [
            helper.make_node("Mul", [x, f"{y}.alpha"], [f"{y}.scaled"], f"{node.name}.scale"),
            helper.make_node(
                "Add", [f"{y}.scaled", f"{y}.beta"], [f"{y}.moved"], f"{node.name}.move"
            ),
            helper.make_node("Clip", [f"{y}.moved", f"{y}.low", f"{y}.high"], [y], node.name),
        ]
    replace_nodes(graph, nodes)


def equalize(model: onnx.ModelProto, batches: Iterable[np.ndarray]) -> None:
    """Beside a depthwise convolution, channels differ widely in range, yet share one INT8 scale.

    ReLU commutes with scaling, so the layer before can raise the quiet ones and the layer after
    can lower them again (Nagel et al., 2019).
    """
    graph = model.graph
    values, read_by = constants(graph), readers(graph)
    pairs = {}
    for first in (node for node in graph.node if node.op_type == "Conv"):
        between, *others = read_by[first.output[0]] or [first]
        second, *more = read_by[between.output[0]] or [between]
        is_chain = between.op_type == "Relu" and second.op_type == "Conv" and not others + more
        if is_chain and all(
            len(read_by[name]) == 1 for name in [*first.input[1:], second.input[1]]
        ):
            depthwise = [_is_depthwise(node, values) for node in (first, second)]
            if depthwise[1] or (depthwise[0] and attributes(second).get("group", 1) == 1):
                pairs[between.output[0]] = first, second
    if not pairs:
        return
    changed = set()
    by_batch = [
        {name: x.max((0, 2, 3)) for name, x in seen.items()}
        for seen in activations(model, pairs, batches)
    ]
    for name, (first, second) in pairs.items():
        peaks = np.max([batch[name] for batch in by_batch], axis=0)
        gain = (peaks.max() / np.maximum(peaks, 1e-9)).clip(1, _MOST_GAIN)
        if _is_depthwise(second, values):  # its scales are per channel, so it takes any gain
            shape = (-1, 1, 1, 1)
        else:  # its weights would lose the precision that the activations gain, so they share
            gain, shape = np.sqrt(gain), (1, -1, 1, 1)
        for key in first.input[1:]:
            values[key] = (values[key].T * gain).T
        values[second.input[1]] = values[second.input[1]] / gain.reshape(shape)
        changed |= {*first.input[1:], second.input[1]}
    set_constants(graph, {key: values[key] for key in sorted(changed)})


def _is_depthwise(node: onnx.NodeProto, values: Mapping[str, np.ndarray]) -> bool:
    return bool(
        1 < attributes(node).get("group", 1) == len(values[node.input[1]])
        and values[node.input[1]].shape[1] == 1
    )
