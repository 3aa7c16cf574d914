"""A candidate network's ONNX files, which serve for every image size."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

PRECISIONS = ("fp32", "int8")


def graph_file(network_dir: Path, precision: str) -> Path:
    return network_dir / f"{precision}.onnx"


def at_size(file: Path, size: int) -> onnx.ModelProto:
    """Convolutions take any size. Only the input, and the rows of mean and std, name one."""
    model = onnx.load(file)
    graph = model.graph
    _, height, width, _ = graph.input[0].type.tensor_type.shape.dim
    rows = {node.input[1] for node in _normalization(graph)}
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    tensors |= {n.output[0]: n.attribute[0].t for n in graph.node if n.op_type == "Constant"}
    for name in rows:
        pixel = numpy_helper.to_array(tensors[name])[:1]
        row = numpy_helper.from_array(np.tile(pixel, (size, 1)), tensors[name].name)
        tensors[name].CopyFrom(row)
    height.dim_value = width.dim_value = size
    del graph.value_info[:]
    return model


def head_input(model: onnx.ModelProto) -> str:
    """The name of the features."""
    products = [node for node in model.graph.node if node.op_type in ("MatMul", "Gemm")]
    return str(products[-1].input[0])


def _normalization(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    return [next(node for node in graph.node if node.op_type == kind) for kind in ("Sub", "Div")]
