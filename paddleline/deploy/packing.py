"""Makes a bundle of a folder that holds a model's ONNX file."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx

from paddleline.config.export import ExportParams, Format
from paddleline.console import console
from paddleline.data.cache import PackedSplit
from paddleline.deploy.bundle import BUNDLE_FILE, RESIZE_FILE, Bundle
from paddleline.deploy.card import CARD_FILE, model_card
from paddleline.deploy.formats import mobile, triton
from paddleline.deploy.formats.resize_graph import resize_graph, with_resize
from paddleline.deploy.runtime import Runtime
from paddleline.deploy.runtimes import Run, open_runtime
from paddleline.errors import UserError
from paddleline.models.info import ONNX_FILE, ModelInfo
from paddleline.models.lineage import Step
from paddleline.tasks.registry import TASKS
from paddleline.threads import thread_limit

WITH_RESIZE_FILE = "model_with_resize.onnx"
BATCH_SIZE = 16
MAX_RELATIVE_ERROR = {"fp32": 1e-3, "int8": 0.05}  # integer kernels round in their own ways
_FLOAT_ONLY = ("ncnn", "paddle_lite")  # each has an INT8 scheme of its own


def pack_bundle(
    folder: Path,
    info: ModelInfo,
    val: PackedSplit,
    params: ExportParams,
    model_dir: Path,
    lineage: list[Step],
) -> None:
    task, runtime = TASKS[info.task], Runtime(folder / ONNX_FILE, thread_limit())
    logits = np.concatenate(
        [runtime(x) for x in val.evaluation_batches(info.preprocessing, BATCH_SIZE)]
    )
    info = task.tuned(info, logits, val.labels, params.precision)
    scores = {k: v for k, v in task.evaluate(logits, val.labels, info).items() if k != "classes"}
    bundle = Bundle(model=info, val={**scores, "images": len(val)}, lineage=lineage)

    formats = [
        f for f in dict.fromkeys(params.formats) if info.precision == "fp32" or f not in _FLOAT_ONLY
    ]
    if skipped := sorted(set(params.formats) - set(formats)):
        console.print(f"{' and '.join(skipped)}: only float variants have this format")
    onnx.save(resize_graph(info.preprocessing), folder / RESIZE_FILE)
    (folder / CARD_FILE).write_text(model_card(bundle), encoding="utf-8")
    for name in formats:
        _write(name, folder, info, model_dir)
    bundle.seal(folder)
    _check(formats, folder, runtime, val.sample_views(info.preprocessing, 8, 8)[0])


def _write(name: Format, folder: Path, info: ModelInfo, model_dir: Path) -> None:
    match name:
        case "with_resize":
            whole = with_resize(onnx.load(folder / ONNX_FILE), info.preprocessing)
            onnx.save(whole, folder / WITH_RESIZE_FILE)
        case "triton":
            triton.write_repository(folder, info)
        case "ort":
            mobile.write_ort(folder)
        case "ncnn":
            mobile.write_ncnn(folder, info)
        case "paddle_lite":
            mobile.write_paddle_lite(folder, model_dir)


def _check(formats: Iterable[Format], folder: Path, reference: Run, images: np.ndarray) -> None:
    """Run each format that can run here."""
    bundle = Bundle.read(folder / BUNDLE_FILE)
    run: Run
    for name in formats:
        if name == "with_resize":
            run, given = (
                Runtime(folder / WITH_RESIZE_FILE, 1),
                Runtime(folder / RESIZE_FILE, 1)(images),
            )
        elif name in ("ort", "ncnn"):
            run, given = open_runtime(name, folder, bundle, 1), images
        else:
            continue
        expected = reference(given)
        error = np.abs(run(images) - expected).max()
        if not error <= MAX_RELATIVE_ERROR[bundle.model.precision] * np.abs(expected).max():
            raise UserError(f"The {name} model's outputs differ from ONNX's by up to {error:.2g}.")
