"""Gives a user's ONNX model the input that ours have: pixels, which it normalizes itself."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from paddleline.errors import UserError
from paddleline.models.imported import shape_of
from paddleline.vision.images.params import Preprocessing, Shape


def image_shape(model: onnx.ModelProto, file: Path) -> Shape:
    """Height and width, each 0 if the model takes any."""
    (tensor,) = model.graph.input
    shape = shape_of(tensor)
    is_float = tensor.type.tensor_type.elem_type == TensorProto.FLOAT
    if len(shape) != 4 or 3 not in (shape[1], shape[3]) or not is_float:
        kind = TensorProto.DataType.Name(tensor.type.tensor_type.elem_type).lower()
        raise UserError(
            f"{file} takes {kind} {[side or 'N' for side in shape]}, but must take RGB images as "
            "float32 (N, 3, height, width) or (N, height, width, 3)."
        )
    return (shape[2], shape[3]) if shape[1] == 3 else (shape[1], shape[2])


def take_pixels(model: onnx.ModelProto, rules: Preprocessing, file: Path) -> None:
    """Its own tensors must not be called `images`."""
    shape = image_shape(model, file)
    if all(shape) and shape != rules.shape:
        raise UserError(f"{file} takes images of {list(shape)}. Set preprocess.size to that.")
    graph = model.graph
    (theirs,) = graph.input
    for name, values in (("mean", rules.mean), ("std", rules.std)):
        # A whole row of pixels: runtimes are slow to broadcast three numbers.
        row = np.tile(255 * np.array(values, np.float32), (rules.shape[1], 1))
        graph.initializer.append(numpy_helper.from_array(row, f"images.{name}"))
    order = [0, 3, 1, 2] if shape_of(theirs)[1] == 3 else [0, 1, 2, 3]
    front = [
        helper.make_node("Cast", ["images"], ["images.float"], "cast", to=TensorProto.FLOAT),
        helper.make_node("Sub", ["images.float", "images.mean"], ["images.centred"], "centre"),
        helper.make_node("Div", ["images.centred", "images.std"], ["images.scaled"], "scale"),
        helper.make_node("Transpose", ["images.scaled"], [theirs.name], "arrange", perm=order),
    ]
    for place, node in enumerate(front):
        graph.node.insert(place, node)
    pixels = helper.make_tensor_value_info("images", TensorProto.UINT8, ["N", *rules.shape, 3])
    theirs.CopyFrom(pixels)
