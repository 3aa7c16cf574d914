"""A user's ONNX model. It can be quantized and shipped, but not trained or pruned."""

import math
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import onnx
from onnx import external_data_helper, helper, numpy_helper, version_converter

from paddleline.console import warn
from paddleline.data.tensors import take
from paddleline.errors import UserError
from paddleline.models.info import ONNX_FILE, read_info, write_info
from paddleline.models.onnx_graph import (
    WEIGHTED_OPS,
    last_weighted_node,
    nodes_between,
    replace_nodes,
)
from paddleline.models.runtime import Runtime

OPSET = 17  # as our own exports have
MAX_RELATIVE_ERROR = 1e-3


class ImportedModel(NamedTuple):
    info: Any
    model: onnx.ModelProto

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(read_info(folder), onnx.load(folder / ONNX_FILE))

    def save(self, folder: Path) -> None:
        write_info(self.info, folder)
        onnx.save(self.model, folder / ONNX_FILE)

    def float_nodes(self, graph: onnx.GraphProto) -> list[str]:
        """The last weighted layer, and all after it."""
        last = last_weighted_node(graph)
        ends = [output.name for output in graph.output]
        return [node.name for node in nodes_between(graph, [last.input[0]], ends)]


def read_onnx(file: Path, with_weights: bool = True) -> onnx.ModelProto:
    """With one input and one output. Its batch may still be of a fixed size."""
    try:
        model = onnx.load(file, load_external_data=False)
        tensors = list(model.graph.initializer)
        if with_weights and any(map(external_data_helper.uses_external_data, tensors)):
            onnx.load_external_data_for_model(model, str(file.parent))
            warn(
                f"{file} keeps its weights in another file, whose changes DVC does not see. "
                "After one, run `dvc repro --force train`."
            )
    except Exception as error:  # protobuf's, and onnx's own
        raise UserError(f"{file} is not a whole ONNX model ({error}).") from None
    graph = model.graph
    constant = {tensor.name for tensor in tensors}
    inputs = [tensor for tensor in graph.input if tensor.name not in constant]
    if (len(inputs), len(graph.output)) != (1, 1):
        counts = f"{len(inputs)} inputs and {len(graph.output)} outputs"
        raise UserError(f"{file} has {counts}, but must have one of each.")
    for tensor in [tensor for tensor in graph.input if tensor.name in constant]:
        graph.input.remove(tensor)
    return model


def shape_of(tensor: onnx.ValueInfoProto) -> list[int]:
    """0 where a length is not fixed."""
    return [axis.dim_value for axis in tensor.type.tensor_type.shape.dim]


def in_our_form(model: onnx.ModelProto, file: Path) -> onnx.ModelProto:
    """For any batch size, and in the operators that INT8 has integer kernels for."""
    kinds = {node.op_type for node in model.graph.node}
    if kinds & {"QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear"}:
        raise UserError(f"{file} is already quantized. Name its float form.")
    if kinds.isdisjoint(WEIGHTED_OPS):
        raise UserError(f"{file} has no convolution or linear layer.")
    opset = next(own.version for own in model.opset_import if own.domain in ("", "ai.onnx"))
    if opset < OPSET:
        model = version_converter.convert_version(model, OPSET)
        model.ir_version = max(model.ir_version, 8)
    graph = model.graph
    _constants_as_initializers(graph)
    _free_the_batch(graph)
    ranks = {name: len(shape) for name, shape in _inferred_shapes(model).items()}
    values = {tensor.name: tensor for tensor in graph.initializer}
    replace_nodes(graph, [new for node in graph.node for new in _respelled(node, values, ranks)])
    for number, node in enumerate(graph.node):
        node.name = node.name or f"{node.op_type}_{number}"
    return model


def checked(info: Any, model: onnx.ModelProto, file: Path) -> ImportedModel:
    """With its cost, once it has given a batch the answers that it gives one sample at a time."""
    inputs = info.preprocessing.example_inputs(3)
    batches = [take(inputs, [row]) for row in range(3)]
    try:
        runtime = Runtime(model.SerializeToString(), 1)
        alone = np.concatenate([runtime(batch) for batch in batches])
    except Exception as error:
        raise UserError(f"ONNX Runtime cannot run {file}: {error}") from None
    try:
        gap = np.abs(runtime(inputs) - alone).max()
    except Exception:
        gap = math.inf
    if not gap <= MAX_RELATIVE_ERROR * np.abs(alone).max():
        raise UserError(f"{file} takes only one batch size. Export it with a dynamic first axis.")
    return ImportedModel(info.model_copy(update=_cost(model)), model)


def _constants_as_initializers(graph: onnx.GraphProto) -> None:
    others = []
    for node in graph.node:
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            graph.initializer.append(node.attribute[0].t)
            graph.initializer[-1].name = node.output[0]
        else:
            others.append(node)
    replace_nodes(graph, others)


def _free_the_batch(graph: onnx.GraphProto) -> None:
    """An export from one example has that batch size in its input, and in its reshapes."""
    batch = shape_of(graph.input[0])[0]
    del graph.value_info[:]
    for tensor in (*graph.input, *graph.output):
        for axis in tensor.type.tensor_type.shape.dim[:1]:
            axis.dim_param = "N"
    values = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if batch and node.op_type == "Reshape" and node.input[1] in values:
            shape = numpy_helper.to_array(values[node.input[1]]).copy()
            if shape[0] == batch:
                shape[0] = 0  # as the input's
                node.input[1] = f"{node.output[0]}.shape"
                graph.initializer.append(numpy_helper.from_array(shape, node.input[1]))
                del node.attribute[:]  # allowzero would take the 0 literally


def _respelled(
    node: onnx.NodeProto, values: dict[str, onnx.TensorProto], ranks: dict[str, int]
) -> list[onnx.NodeProto]:
    if node.op_type == "HardSwish":
        (x,), (y,) = node.input, node.output
        gate = helper.make_node("HardSigmoid", [x], [f"{y}.gate"], alpha=1 / 6, beta=0.5)
        return [gate, helper.make_node("Mul", [x, f"{y}.gate"], [y])]
    if node.op_type == "ReduceMean" and ranks.get(node.input[0]) == 4:
        given = {own.name: helper.get_attribute_value(own) for own in node.attribute}
        axes = given.get("axes", [])
        if len(node.input) > 1 and node.input[1] in values:
            axes = numpy_helper.to_array(values[node.input[1]]).tolist()
        if {axis % 4 for axis in axes} == {2, 3} and given.get("keepdims", 1):
            return [helper.make_node("GlobalAveragePool", node.input[:1], node.output)]
    return [node]


def _inferred_shapes(model: onnx.ModelProto) -> dict[str, list[int]]:
    graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    return {tensor.name: shape_of(tensor) for tensor in (*graph.value_info, *graph.output)}


def _cost(model: onnx.ModelProto) -> dict[str, int]:
    """Counted as for our own models."""
    shapes = _inferred_shapes(model)
    floats = [own for own in model.graph.initializer if own.data_type == onnx.TensorProto.FLOAT]
    weights = {tensor.name: list(tensor.dims) for tensor in floats}
    macs = 0
    for node in model.graph.node:
        if node.op_type in WEIGHTED_OPS and node.input[1] in weights:
            output = shapes.get(node.output[0], [])
            positions = output[2:] if node.op_type == "Conv" else output[1:-1]
            macs += math.prod(weights[node.input[1]]) * math.prod(positions)
    return {"macs": macs, "params": sum(map(math.prod, weights.values()))}
