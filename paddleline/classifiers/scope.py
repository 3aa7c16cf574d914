"""Gives a classifier's ONNX file a second output: a sample's distance from the training samples."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from paddleline.classifiers.data import DISTANCE, ClassInfo, LabelledSplit, Scope
from paddleline.classifiers.distance import MOST_SAMPLES, SHARPNESS, Distance, kept_rows
from paddleline.data.tensors import Floats, Tensors, stack
from paddleline.errors import UserError
from paddleline.models.features import head_input
from paddleline.models.onnx_graph import ending_at
from paddleline.models.runtime import Runtime
from paddleline.threads import thread_limit

BATCH_SIZE = 8
_AXES_AS_INPUT = 18  # from this opset on


def with_scope(
    file: Path, info: ClassInfo, train: LabelledSplit, outsiders: list[Tensors], share: float
) -> ClassInfo:
    """Rewrite the file. Calibration on val then sets the scope's limit."""
    if not len(train):
        raise UserError(f"export.unsure needs training {info.preprocessing.noun}s to measure from.")
    model = onnx.load(file)
    name = head_input(model.graph)
    run = Runtime(ending_at(model, [name]).SerializeToString(), thread_limit())

    def features(batches: Iterable[Tensors]) -> Floats:
        return np.concatenate([own.reshape(len(own), -1) for own in map(run, batches)])

    rows = kept_rows(train.labels)
    inside = features(train.evaluation_inputs(info.preprocessing, BATCH_SIZE, rows.tolist()))
    outside = features(stack([own]) for own in outsiders[:MOST_SAMPLES]) if outsiders else None
    distance = Distance.to(inside, train.labels[rows], outside)
    distances = distance.of_outsiders.round(4).tolist()
    _append(distance, name, model)
    onnx.save(model, file)
    return info.model_copy(update={"scope": Scope(unsure_share=share, outsiders=distances)})


def _append(distance: Distance, features: str, model: onnx.ModelProto) -> None:
    """The same steps as `Distance` takes."""
    graph = model.graph
    opset = next(own.version for own in model.opset_import if not own.domain)

    def node(kind: str, *inputs: str, **options: Any) -> str:
        name = f"scope.{kind}.{len(graph.node)}"
        graph.node.append(helper.make_node(kind, inputs, [name], name, **options))
        return name

    def constant(values: Any, dtype: Any = np.float32) -> str:
        name = f"scope.constant.{len(graph.initializer)}"
        graph.initializer.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def narrow(values: np.ndarray, dtype: Any) -> str:
        return node("Cast", constant(values, dtype), to=TensorProto.FLOAT)

    def by_row(kind: str, values: str) -> str:
        if opset < _AXES_AS_INPUT:
            return node(kind, values, axes=[1])
        return node(kind, values, constant([1], np.int64))

    whitening = distance.whitening
    centred = node("Sub", node("Flatten", features), constant(whitening.centre))
    along = node("MatMul", centred, constant(whitening.directions))
    damped = node("Sub", centred, node("MatMul", along, constant(whitening.damping)))
    own = node("Div", damped, node("Max", by_row("ReduceL2", damped), constant(1e-12)))

    # In 8 and 16 bits, the samples and their weights add little to the file's size.
    step = np.abs(distance.samples).max() / 127 or 1
    # The step scales the row: OpenVINO at times gives garbage if it scales the 8-bit matrix.
    samples = narrow((distance.samples.T / step).round(), np.int8)
    cosines = node("MatMul", node("Mul", own, constant(step)), samples)
    kernel = node("Exp", node("Mul", node("Sub", cosines, constant(1)), constant(SHARPNESS)))
    by_class = node("MatMul", kernel, narrow(distance.weights, np.float16))
    node("Sub", constant(1), by_row("ReduceMax", by_class))
    graph.node[-1].output[0] = DISTANCE
    graph.output.append(helper.make_tensor_value_info(DISTANCE, TensorProto.FLOAT, ["batch", 1]))
