"""Turns a Paddle model into Paddle Inference files and ONNX."""

import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import NamedTemporaryFile

import cv2
import numpy as np
import onnx
import paddle
import paddle2onnx

from paddleline.deploy.runtime import Runtime
from paddleline.errors import UserError
from paddleline.models.classifier import Classifier
from paddleline.models.info import ONNX_FILE, PADDLE_FILES
from paddleline.models.tracing import inference_layer
from paddleline.threads import thread_limit

OPSET = 17
MAX_RELATIVE_ERROR = 1e-3


def export_model(model: Classifier, folder: Path) -> Path:
    """Write both forms into `folder`, and return the ONNX file once it has proved faithful."""
    stem, onnx_file = (folder / PADDLE_FILES[0]).with_suffix(""), folder / ONNX_FILE
    paddle.jit.save(inference_layer(model), str(stem))
    stem.with_suffix(".pdiparams.info").unlink(missing_ok=True)  # a pickle, for training only

    # On an operation that it lacks, the converter aborts its process.
    with ProcessPoolExecutor(1) as pool, NamedTemporaryFile() as log:
        if pool.submit(_convert, stem, onnx_file, log.name).exception():
            cause = log.read().decode(errors="replace")
            raise UserError(f"paddle2onnx cannot convert {model.info.architecture}:\n{cause}")
    _name_output(onnx_file)
    _check_parity(model, onnx_file)
    return onnx_file


def _convert(stem: Path, onnx_file: Path, log: str) -> None:
    descriptor = os.open(log, os.O_WRONLY)
    for stream in (1, 2):  # its C++ half writes straight to these
        os.dup2(descriptor, stream)
    paddle2onnx.export(
        f"{stem}.json",
        f"{stem}.pdiparams",
        str(onnx_file),
        opset_version=OPSET,
        optimize_tool=None,  # the default installs a package at run time
    )


def _name_output(onnx_file: Path) -> None:
    model = onnx.load(onnx_file)
    old, model.graph.output[0].name = model.graph.output[0].name, "logits"
    for node in model.graph.node:
        node.output[:] = ["logits" if name == old else name for name in node.output]
    onnx.save(model, onnx_file)


def _check_parity(model: Classifier, onnx_file: Path) -> None:
    # Smooth, like photos. Pixel noise drives a deep network far out of its range.
    coarse = np.random.default_rng(0).integers(40, 216, size=(2, 5, 5, 3), dtype=np.uint8)
    images = np.stack([cv2.resize(x, (model.info.preprocessing.size,) * 2) for x in coarse])
    expected = model.infer(images)
    error = np.abs(Runtime(onnx_file, thread_limit())(images) - expected).max()
    if not error <= MAX_RELATIVE_ERROR * np.abs(expected).max():
        raise UserError(f"The exported model's logits differ from Paddle's by up to {error:.2g}.")
