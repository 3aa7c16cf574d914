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


def pyramid_at_shape(file: Path, shape: tuple[int, int]) -> onnx.ModelProto:
    """For a network with a feature pyramid, whose enlargements name a size too."""
    model = at_shape(file, shape)
    graph = model.graph
    graph.initializer.append(numpy_helper.from_array(np.array([1, 1, 2, 2], np.float32), "twice"))
    for node in graph.node:
        if node.op_type == "Resize":
            node.input[:] = node.input[0], "", "twice"
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")
    return model


def pyramid_inputs(model: onnx.ModelProto, layers: list[str]) -> list[str]:
    """The names of the backbone's maps. `layers` are the convolutions, in the exporter's order."""
    inputs = {node.name: node.input[0] for node in model.graph.node if node.op_type == "Conv"}
    return [inputs[f"Conv.{n}"] for n, layer in enumerate(layers) if ".lateral." in layer]


def features_at(maps: dict[str, np.ndarray], points: np.ndarray, height: int) -> np.ndarray:
    """Of one image. `points` are in pixels of the input, which is `height` high."""
    from scipy.ndimage import map_coordinates  # slow to import

    parts = []
    for (own,) in maps.values():
        x, y = (points * own.shape[1] / height - 0.5).T
        places = np.broadcast_arrays(np.arange(len(own)), y[:, None], x[:, None])
        parts.append(map_coordinates(own, places, order=1, mode="nearest"))
    return np.concatenate(parts, axis=1)
