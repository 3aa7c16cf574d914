"""One ONNX file of a network serves for every image size."""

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
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    tensors |= {n.output[0]: n.attribute[0].t for n in graph.node if n.op_type == "Constant"}
    for kind in ("Sub", "Div"):
        row = tensors[next(node for node in graph.node if node.op_type == kind).input[1]]
        pixel = numpy_helper.to_array(row)[:1]
        row.CopyFrom(numpy_helper.from_array(np.tile(pixel, (shape[1], 1)), row.name))
    del graph.value_info[:]
    return model


def head_input(model: onnx.ModelProto) -> str:
    """The name of the features."""
    products = [node for node in model.graph.node if node.op_type in ("MatMul", "Gemm")]
    return str(products[-1].input[0])
