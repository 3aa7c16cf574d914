"""One ONNX file of a convolutional network serves for every image size."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper


def at_shape(file: Path, shape: tuple[int, int]) -> onnx.ModelProto:
    """Convolutions take any size. Only the input, and the rows of mean and std, name one."""
    model = onnx.load(file)
    graph = model.graph
    _, height, width, _ = graph.input[0].type.tensor_type.shape.dim
    height.dim_value, width.dim_value = shape
    tensors = stored_tensors(graph)
    for kind in ("Sub", "Div"):
        row = tensors[next(node for node in graph.node if node.op_type == kind).input[1]]
        replace_values(row, np.tile(numpy_helper.to_array(row)[:1], (shape[1], 1)))
    del graph.value_info[:]
    return model


def stored_tensors(graph: onnx.GraphProto) -> dict[str, onnx.TensorProto]:
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    return tensors | {n.output[0]: n.attribute[0].t for n in graph.node if n.op_type == "Constant"}


def replace_values(tensor: onnx.TensorProto, values: np.ndarray) -> None:
    tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
