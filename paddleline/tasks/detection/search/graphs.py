"""One ONNX file of the light detector serves for every image size."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from paddleline.tasks.detection.model.anchors import cell_centres
from paddleline.tasks.detection.model.decoder import CANDIDATES_PER_BOX
from paddleline.tasks.detection.model.families.anchor_free import Light, origins_and_steps
from paddleline.vision.backbones import any_size
from paddleline.vision.images.params import Shape


def at_shape(file: Path, shape: Shape) -> onnx.ModelProto:
    """Besides the input, the neck's enlargements and the cells' places name a size."""
    model = any_size.at_shape(file, shape)
    graph = model.graph
    tensors = any_size.stored_tensors(graph)
    graph.initializer.append(numpy_helper.from_array(np.array([1, 1, 2, 2], np.float32), "twice"))
    for node in graph.node:
        if node.op_type == "Resize":
            node.input[:] = node.input[0], "", "twice"

    origins, steps = origins_and_steps(cell_centres(shape, Light.strides))
    for tensor in tensors.values():
        if len(tensor.dims) in (2, 3) and tensor.dims[-1] == 4 and tensor.data_type == 1:
            is_steps = numpy_helper.to_array(tensor).min() < 0
            any_size.replace_values(tensor, (steps if is_steps else origins).astype(np.float32))
    any_size.replace_values(tensors["side"], np.array(max(shape), np.float32))
    most = numpy_helper.to_array(tensors["most"]).clip(max=len(origins))
    any_size.replace_values(tensors["most"], most)
    any_size.replace_values(
        tensors["candidates"], (CANDIDATES_PER_BOX * most).clip(max=len(origins))
    )
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")
    return model


def backbone_maps(model: onnx.ModelProto, layers: list[str]) -> list[str]:
    """The names of what the neck reads. `layers` are the convolutions, in the exporter's order."""
    inputs = {node.name: node.input[0] for node in model.graph.node if node.op_type == "Conv"}
    return [inputs[f"Conv.{n}"] for n, layer in enumerate(layers) if ".lateral." in layer]
