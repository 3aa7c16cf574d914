"""Makes a classifier of a user's ONNX file."""

from pathlib import Path

import onnx
from onnx import compose, helper

from paddleline.errors import UserError
from paddleline.models.imported import ImportedModel, checked, in_our_form, read_onnx
from paddleline.models.runtime import Runtime
from paddleline.tasks.classification.data.part import CacheInfo, ImageClassifierInfo
from paddleline.vision.backbones.onnx_input import take_pixels

_SCORING = ("Softmax", "LogSoftmax", "Sigmoid")


def imported_classifier(file: Path, data: CacheInfo) -> ImportedModel:
    model = in_our_form(compose.add_prefix(read_onnx(file), "own."), file)
    take_pixels(model, data.preprocessing, file)
    _end_in_logits(model.graph)
    result = checked(ImageClassifierInfo(architecture=file.name, **dict(data)), model, file)
    (width,) = Runtime(model.SerializeToString(), 1)(data.preprocessing.example_inputs(1)).shape[1:]
    if width != len(data.classes):
        raise UserError(
            f"{file} has {width:,} outputs, but there are {len(data.classes):,} classes. "
            "List all of its classes, in order, in prepare.classes (`init --classes`)."
        )
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = width
    return result


def _end_in_logits(graph: onnx.GraphProto) -> None:
    """A bundle calibrates and computes the scores itself."""
    end = graph.output[0].name
    while graph.node[-1].op_type in (*_SCORING, "Identity") and graph.node[-1].output[0] == end:
        end = graph.node.pop().input[0]
    graph.node.append(helper.make_node("Flatten", [end], ["logits"], "rows"))
    logits = helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, ["N", None])
    graph.output[0].CopyFrom(logits)
