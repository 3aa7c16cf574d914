"""Turns a Paddle model into Paddle Inference files and ONNX."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
import onnx
import paddle
import paddle2onnx
from paddle import nn
from paddle.vision.ops import DeformConv2D

from paddleline.data.tensors import Tensors
from paddleline.errors import UserError
from paddleline.models.info import DECODER_FILE, PADDLE_FILES, Run
from paddleline.models.model import Model, input_specs
from paddleline.models.onnx_graph import drop_unused
from paddleline.models.runtime import Runtime
from paddleline.models.tracing import inference_layer, traced
from paddleline.threads import thread_limit

OPSET = 17
DEFORMABLE_OPSET = 19  # the first that has DeformConv
MAX_RELATIVE_ERROR = 1e-3


def export_model(model: Model, folder: Path) -> Path:
    """Write both forms into `folder`, and return the ONNX file once it has proved faithful."""
    with _cpu_copy(model) as copy:
        return _export(copy, folder)


@contextmanager
def _cpu_copy(model: Model) -> Iterator[Model]:
    """A recent GPU multiplies in TF32, which would fail the comparison with ONNX Runtime."""
    device = paddle.get_device()
    copy = deepcopy(model)
    paddle.set_device("cpu")
    try:
        copy.to("cpu")
        yield copy
    finally:
        paddle.set_device(device)


def _export(model: Model, folder: Path) -> Path:
    info = model.info
    is_deformable = any(isinstance(layer, DeformConv2D) for layer in model.sublayers())
    opset = DEFORMABLE_OPSET if is_deformable else OPSET

    def write(layer: nn.Layer, stem: Path, file: Path, outputs: Sequence[str]) -> None:
        paddle.jit.save(layer, str(stem))
        stem.with_suffix(".pdiparams.info").unlink(missing_ok=True)  # a pickle, for training only
        # On an operation that it lacks, the converter aborts its process.
        with ProcessPoolExecutor(1) as pool, NamedTemporaryFile() as log:
            if pool.submit(_convert, stem, file, opset, log.name).exception():
                cause = log.read().decode(errors="replace")
                raise UserError(f"paddle2onnx cannot convert {info.architecture}:\n{cause}")
        _restore_slopes(file, stem)
        _name_outputs(file, outputs)

    onnx_file, *further_files = (folder / name for name in info.onnx_files)
    stem = (folder / PADDLE_FILES[0]).with_suffix("")
    write(inference_layer(model), stem, onnx_file, info.network_outputs)
    examples = info.preprocessing.example_inputs(2)
    _check_parity(model, model.run_network, onnx_file, examples)
    if info.has_decoder:
        _append(model.decoder(), onnx_file)

    runs = model.further_runs()
    given = info.inputs_by_network([examples], model.run_network, runs)
    for (name, own), file in zip(info.further_networks().items(), further_files, strict=True):
        layer = traced(deepcopy(model.layers()[name]), input_specs(own.inputs))
        write(layer, stem.with_name(name), file, own.outputs)
        for inputs in (given[name][0], given[name][-1]):  # a cache may have grown by the last
            _check_parity(model, runs[name], file, inputs)
    return onnx_file


def _convert(stem: Path, onnx_file: Path, opset: int, log: str) -> None:
    descriptor = os.open(log, os.O_WRONLY)
    for stream in (1, 2):  # its C++ half writes straight to these
        os.dup2(descriptor, stream)
    paddle2onnx.export(
        f"{stem}.json",
        f"{stem}.pdiparams",
        str(onnx_file),
        opset_version=opset,
        optimize_tool=None,  # the default installs a package at run time
    )


def _restore_slopes(onnx_file: Path, stem: Path) -> None:
    """Paddle stores a leaky ReLU's slope as a double, of which paddle2onnx reads nothing."""
    program = stem.with_suffix(".json").read_text()
    slopes = re.findall(r'"D":([^}]+)\},"N":"negative_slope"', program)
    if slopes:
        model = onnx.load(onnx_file)
        leaky = (node for node in model.graph.node if node.op_type == "LeakyRelu")
        for node, slope in zip(leaky, slopes, strict=True):
            node.attribute[0].f = float(slope)
        onnx.save(model, onnx_file)


def _name_outputs(onnx_file: Path, names: Sequence[str]) -> None:
    model = onnx.load(onnx_file)
    renamed = {output.name: name for output, name in zip(model.graph.output, names, strict=True)}
    for output in model.graph.output:
        output.name = renamed[output.name]
    _rename(model.graph, renamed)
    drop_unused(model.graph)
    onnx.save(model, onnx_file)


def _rename(graph: onnx.GraphProto, renamed: Mapping[str, str]) -> None:
    for node in graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
        node.output[:] = [renamed.get(name, name) for name in node.output]


def _drop_final_identities(graph: onnx.GraphProto) -> None:
    """Within a graph an optimizer would remove them, and their names with them."""
    names = {output.name for output in graph.output}
    while final := [n for n in graph.node if n.op_type == "Identity" and n.output[0] in names]:
        renamed = {final[0].input[0]: final[0].output[0]}
        graph.node.remove(final[0])
        _rename(graph, renamed)


def _append(decoder: onnx.ModelProto, onnx_file: Path) -> None:
    """The decoder's inputs have the names of the network's outputs, which joins the two."""
    onnx.save(decoder, onnx_file.with_name(DECODER_FILE))
    model = onnx.load(onnx_file)
    graph = model.graph
    _drop_final_identities(graph)
    graph.node.extend(decoder.graph.node)
    graph.initializer.extend(decoder.graph.initializer)
    del graph.output[:]
    graph.output.extend(decoder.graph.output)
    onnx.save(model, onnx_file)


def _check_parity(model: Model, run: Run, onnx_file: Path, inputs: Tensors) -> None:
    exported = Runtime(onnx_file, thread_limit()).run(inputs)
    for name, expected in run(inputs).items():
        error = model.export_error(exported[name], expected)
        if not error <= MAX_RELATIVE_ERROR * np.abs(expected).max():
            raise UserError(
                f"The exported model's {name} differ from Paddle's by up to {error:.2g}."
            )
