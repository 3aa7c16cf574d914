"""Changes to an ONNX graph that keep its outputs, and make its INT8 form faster or finer."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

import numpy as np
import onnx
from onnx import helper, numpy_helper

from paddleline.data.tensors import Tensors, named
from paddleline.models.onnx_graph import replace_nodes
from paddleline.models.runtime import cpu_session

_HARD_SIGMOID = {"alpha": 0.2, "beta": 0.5}  # ONNX's defaults
_NO_CEILING = 1e30
_SAME_GRID = ("MaxPool", "AveragePool", "Reshape", "Transpose", "Split")  # as their input's
_LEAST_EMBEDDINGS = 1000  # rows; a table of positions has fewer


def constants(graph: onnx.GraphProto) -> dict[str, np.ndarray]:
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}


def set_constants(graph: onnx.GraphProto, values: Mapping[str, np.ndarray]) -> None:
    present = {tensor.name: tensor for tensor in graph.initializer}
    for name, array in values.items():
        tensor = present.get(name) or graph.initializer.add()
        tensor.CopyFrom(numpy_helper.from_array(np.asarray(array, np.float32), name))


def attributes(node: onnx.NodeProto) -> dict:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


def input_names(graph: onnx.GraphProto) -> list[str]:
    return [tensor.name for tensor in graph.input]


def readers(graph: onnx.GraphProto) -> dict[str, list[onnx.NodeProto]]:
    found = defaultdict(list)
    for node in graph.node:
        for name in node.input:
            found[name].append(node)
    return found


def nodes_around(graph: onnx.GraphProto, activations: Iterable[str]) -> list[str]:
    """The nodes that must stay in float for these activations to."""
    makers = {name: node for node in graph.node for name in node.output}
    read_by = readers(graph)
    chosen = set()
    names = list(activations)
    for name in names:  # which grows as it is walked
        chosen |= {node.name for node in (makers[name], *read_by[name])}
        names += [y for node in read_by[name] if node.op_type in _SAME_GRID for y in node.output]
        if makers[name].op_type in ("Relu", "Clip"):  # fused with the node before it
            chosen.add(makers[makers[name].input[0]].name)
    return [node.name for node in graph.node if node.name in chosen]


def activations(
    model: onnx.ModelProto, names: Collection[str], batches: Iterable[Tensors | np.ndarray]
) -> Iterator[dict[str, np.ndarray]]:
    watched = onnx.ModelProto.FromString(model.SerializeToString())
    watched.graph.output.extend(onnx.ValueInfoProto(name=name) for name in sorted(names))
    session = cpu_session(watched.SerializeToString())
    for batch in batches:
        inputs = named(batch, input_names(model.graph))
        yield dict(zip(names, session.run(list(names), inputs), strict=False))


def clip_before_hard_swishes(graph: onnx.GraphProto) -> None:
    """Hard swish is zero below -3, so its input need not spend any of its 256 values there."""
    read_by = readers(graph)
    nodes = []
    for node in graph.node:
        nodes.append(node)
        x = node.output[0]
        by_kind = {reader.op_type: reader for reader in read_by[x]}
        if len(read_by[x]) != 2 or by_kind.keys() != {"HardSigmoid", "Mul"}:
            continue
        gate = by_kind["HardSigmoid"]
        if gate.output[0] in by_kind["Mul"].input:
            given = _HARD_SIGMOID | attributes(gate)
            bounds = {f"{x}.low": -given["beta"] / given["alpha"], f"{x}.high": _NO_CEILING}
            set_constants(graph, {name: np.array(value) for name, value in bounds.items()})
            node.output[0] = f"{x}.whole"
            nodes.append(helper.make_node("Clip", [node.output[0], *bounds], [x], f"{x}.clip"))
    replace_nodes(graph, nodes)


def fold_gate_slopes(quantized: onnx.GraphProto) -> None:
    """Multiplying integers by a hard sigmoid's slope only changes their scale, which is free."""
    values = constants(quantized)
    read_by = readers(quantized)
    makers = {name: node for node in quantized.node for name in node.output}
    gone = set()
    for product in quantized.node:
        if product.op_type != "Mul" or not product.name.endswith(".scale"):
            continue
        source, slope = (makers.get(name) for name in product.input)
        rounding = read_by[product.output[0]][0]
        kinds = [node and node.op_type for node in (source, slope, rounding)]
        if kinds != ["DequantizeLinear", "DequantizeLinear", "QuantizeLinear"]:
            continue  # it was left in float
        assert source and slope
        steps, step, zero = (values[name] for name in slope.input)
        scale = f"{product.name}.folded"
        factor = (float(steps) - float(zero)) * step
        set_constants(quantized, {scale: values[source.input[1]] * factor})
        for reader in read_by[rounding.output[0]]:
            reader.input[:] = source.input[0], scale, source.input[2]
        gone |= {product.output[0], rounding.output[0], slope.output[0]}
    replace_nodes(quantized, [node for node in quantized.node if node.output[0] not in gone])


def unround_before_pads(quantized: onnx.GraphProto) -> None:
    """A temporal shift reshapes and pads. OpenVINO fails to load it if INT8 comes in between."""
    writers = {name: node for node in quantized.node for name in node.output}
    for pad in (node for node in quantized.node if node.op_type == "Pad"):
        name = pad.input[0]
        for kind in ("DequantizeLinear", "QuantizeLinear"):
            name = (
                writers[name].input[0] if name in writers and writers[name].op_type == kind else ""
            )
        if name in writers and writers[name].op_type == "Reshape":
            pad.input[0] = name


def round_embeddings(graph: onnx.GraphProto) -> None:
    """Store each large table in INT8, with a scale for each row. Only rows in use are widened."""
    read_by = readers(graph)
    tables = {
        tensor.name: tensor
        for tensor in graph.initializer
        if tensor.data_type == onnx.TensorProto.FLOAT
        and len(tensor.dims) == 2
        and tensor.dims[0] >= _LEAST_EMBEDDINGS
        and [node.op_type for node in read_by[tensor.name]] == ["Gather"]
    }
    nodes = []
    for node in graph.node:
        if node.op_type != "Gather" or node.input[0] not in tables:
            nodes.append(node)
            continue
        (table, ids), (y,) = node.input, node.output
        values = numpy_helper.to_array(tables[table])
        scales = np.abs(values).max(1, keepdims=True).clip(1e-12) / 127
        steps = np.rint(values / scales).astype(np.int8)
        tables[table].CopyFrom(numpy_helper.from_array(steps, table))
        set_constants(graph, {f"{table}.scales": scales})
        nodes += [
            helper.make_node("Gather", [table, ids], [f"{y}.steps"], node.name),
            helper.make_node("Gather", [f"{table}.scales", ids], [f"{y}.scales"]),
            helper.make_node("Cast", [f"{y}.steps"], [f"{y}.wide"], to=onnx.TensorProto.FLOAT),
            helper.make_node("Mul", [f"{y}.wide", f"{y}.scales"], [y]),
        ]
    replace_nodes(graph, nodes)
    for described in [own for own in graph.value_info if own.name in tables]:
        graph.value_info.remove(described)


def spell_out_hard_sigmoids(graph: onnx.GraphProto) -> None:
    """ONNX Runtime has no integer HardSigmoid, but it has Mul and Add, and a Clip is free."""
    nodes = []
    for node in graph.node:
        if node.op_type != "HardSigmoid":
            nodes.append(node)
            continue
        x, y = node.input[0], node.output[0]
        given = _HARD_SIGMOID | attributes(node)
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
