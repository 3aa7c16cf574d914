"""One ONNX file from a decoded sample to its answer, for callers that have no Paddleline.

Its outputs are named after the keys of an answer. `labels.name` is the column `name` of the list
`labels`, so a client needs to know little of any task.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx

from paddleline.config.tasks import load_part, part_module
from paddleline.models.graph_builder import Graph, Value, dtype_of, op
from paddleline.models.info import ONNX_FILE

# The same steps without the model, which spares a bundle a second copy of its weights.
BEFORE_FILE = "steps/before.onnx"
AFTER_FILE = "steps/after.onnx"

Values = dict[str, Value]
_RANKS = {"unsure": 0, "truncated": 0, "mask": 2, "boxes.box": 2, "logits": 3, "planes": 4}


class PackagePart:
    """What the core asks of a task's `package` part. `info` is the task's `BaseModelInfo`."""

    client: Path | None = None  # becomes predict.py, with what it imports from Paddleline
    libraries: tuple[str, ...] = ()  # that it needs beside NumPy and ONNX Runtime
    takes_photos = False  # if so, a browser and the C++ example can run it
    has_tiles = False  # if so, the model runs on one row of its inputs at a time

    def model_inputs(self, graph: Graph, info: Any) -> Values:
        """From the file's own inputs, which it declares."""
        specs = info.preprocessing.inputs().items()
        return {name: graph.input(name, own.dtype, own.batch_shape(1)) for name, own in specs}

    def answer(self, graph: Graph, outputs: Values, info: Any) -> Values:
        return outputs

    def metadata(self, info: Any) -> dict[str, Any]:
        """What the client reads, beside the model's description."""
        return {}

    def further_graphs(self, info: Any) -> dict[str, onnx.ModelProto]:
        """For the Python client, by the names of their files."""
        return {}


def package_part(task: str) -> PackagePart:
    """A task that answers in its own way cannot take over the part of the one that it builds on."""
    own, answering = (part_module(task, name) or "" for name in ("package", "inference"))
    if own.split(".")[:3] != answering.split(".")[:3]:
        return PackagePart()
    return load_part(task, "package", PackagePart)


def standalone_model(file: Path, info: Any) -> onnx.ModelProto:
    part = package_part(info.task)
    model = onnx.load(file)
    graph = Graph()
    inputs = part.model_inputs(graph, info)
    outputs = _by_row(graph, model, inputs) if part.has_tiles else graph.call(model, inputs)
    return _answering(graph, part, outputs, info)


def write_steps(bundle: Path, info: Any) -> None:
    part = package_part(info.task)
    if not part.takes_photos:
        return
    before, after = Graph(), Graph()
    inputs = part.model_inputs(before, info)
    shapes = {name: own.batch_shape() for name, own in info.preprocessing.inputs().items()}
    outputs = {
        name: after.input(
            f"model.{name}", dtype_of(own), [-1] * len(own.type.tensor_type.shape.dim)
        )
        for name, own in zip(info.outputs, onnx.load(bundle / ONNX_FILE).graph.output, strict=True)
    }
    (bundle / BEFORE_FILE).parent.mkdir(exist_ok=True)
    onnx.save(before.model(inputs, shapes), bundle / BEFORE_FILE)
    onnx.save(_answering(after, part, outputs, info), bundle / AFTER_FILE)


def names_of(graph: Graph, info: Any) -> Value:
    return graph.value(info.classes, object)


def _by_row(graph: Graph, model: onnx.ModelProto, inputs: Mapping[str, Value]) -> Values:
    def run(row: Value) -> list[Value]:
        own = {name: values[row : row + 1] for name, values in inputs.items()}
        return [values[0] for values in graph.call(model, own).values()]

    stacked = graph.loop(op.Shape(next(iter(inputs.values())))[0], run)
    return {own.name: values for own, values in zip(model.graph.output, stacked, strict=True)}


def _answering(graph: Graph, part: PackagePart, outputs: Values, info: Any) -> onnx.ModelProto:
    answer = part.answer(graph, outputs, info)
    model = graph.model(answer, {name: [-1] * _RANKS.get(name, 1) for name in answer})
    described = info.model_dump(mode="json", exclude={"options", "removed"}) | part.metadata(info)
    onnx.helper.set_model_props(model, {key: json.dumps(own) for key, own in described.items()})
    return model
