"""Models for phones and small boards."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import onnxruntime
from onnx.utils import Extractor

from paddleline.data.tensors import unstack
from paddleline.deploy.ncnn_rewrites import rewrite_for_ncnn
from paddleline.deploy.runtimes import NCNN_FILES, ORT_FILE
from paddleline.errors import UserError
from paddleline.models.info import ONNX_FILE, BaseModelInfo

LITE_FILE = "mobile/model.nb"
LITE_PYTHON = "PADDLELINE_LITE_PYTHON"

_TO_LITE = """
import sys
from paddlelite.lite import Opt
opt = Opt()
opt.set_model_file(sys.argv[1] + ".pdmodel")
opt.set_param_file(sys.argv[1] + ".pdiparams")
opt.set_valid_places("arm")
opt.set_model_type("naive_buffer")
opt.set_optimize_out(sys.argv[1])
opt.run()
"""


def write_ort(bundle: Path) -> None:
    options = onnxruntime.SessionOptions()
    # The highest level would lay tensors out for this processor alone.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(_place(bundle, ORT_FILE))
    onnxruntime.InferenceSession(bundle / ONNX_FILE, options, ["CPUExecutionProvider"])


def write_ncnn(bundle: Path, info: BaseModelInfo) -> None:
    """It holds only the network: ncnn's own `Mat` functions normalize."""
    package = find_spec("pnnx")
    if not package or not package.origin:
        raise UserError("export.formats has ncnn, which needs paddleline[ncnn].")
    model = onnx.shape_inference.infer_shapes(onnx.load(bundle / ONNX_FILE))
    rules = info.preprocessing
    (example,) = unstack(rules.example_inputs(1))
    shapes = [str([1, *values.shape]) for values in rules.normalized(example).values()]
    with TemporaryDirectory() as scratch:
        ends = rules.network_inputs(model.graph), list(info.network_outputs)
        body = Extractor(model).extract_model(*ends)
        rewrite_for_ncnn(body.graph)
        onnx.save(body, Path(scratch, "model.onnx"))
        # The program beside the package, whose Python half would import PyTorch.
        converter = Path(package.origin).with_name("pnnx")
        input_shapes = "inputshape=" + ",".join(shapes).replace(" ", "")
        _convert("pnnx", [converter, "model.onnx", input_shapes, "fp16=0"], scratch)
        for name in NCNN_FILES:
            shutil.move(Path(scratch, Path(name).name), _place(bundle, name))


def write_paddle_lite(bundle: Path, model_dir: Path) -> None:
    python = os.environ.get(LITE_PYTHON)
    if not python:
        raise UserError(
            f"export.formats has paddle_lite, so {LITE_PYTHON} must name a Python 3.10 that has "
            "paddlelite. See docs/deployment.md."
        )
    with TemporaryDirectory() as scratch:
        stem = Path(scratch, "model")
        # Lite reads only Paddle's older format, which is chosen before Paddle is imported.
        save = [sys.executable, "-m", "paddleline.models.legacy_export", model_dir, stem]
        _convert("Paddle", save, None, FLAGS_enable_pir_api="0")
        _convert("Paddle Lite", [os.path.abspath(python), "-c", _TO_LITE, stem], scratch)
        shutil.move(stem.with_suffix(".nb"), _place(bundle, LITE_FILE))


def _place(bundle: Path, name: str) -> Path:
    (bundle / name).parent.mkdir(exist_ok=True)
    return bundle / name


def _convert(tool: str, command: Sequence[object], folder: str | None, **variables: str) -> None:
    try:
        subprocess.run(
            list(map(str, command)),
            cwd=folder,
            env=os.environ | variables,
            capture_output=True,
            check=True,
        )
    except OSError as error:
        raise UserError(f"Cannot run {command[0]}: {error.strerror}.") from None
    except subprocess.CalledProcessError as error:
        said = (error.stderr or error.stdout).decode(errors="replace")
        last_words = "\n".join(said.splitlines()[-5:])
        raise UserError(f"{tool} cannot convert this model:\n{last_words}") from None
