"""Every runtime that can run a bundle, behind one interface."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import onnxruntime

from paddleline.data.tensors import (
    Tensors,
    TensorSpec,
    stack,
    unstack,
)
from paddleline.deploy.bundle import Bundle
from paddleline.errors import UserError
from paddleline.models.cpu_runtimes import CPU_RUNTIMES, IN_BF16, can_run, open_model
from paddleline.models.info import DECODER_FILE, ONNX_FILE, PADDLE_FILES
from paddleline.models.runtime import RUNTIME, InParts, Runner, Runtime, SessionRunner
from paddleline.quiet import quiet_imports

FP16_FILE = "model.fp16.onnx"
ORT_FILE = "mobile/model.ort"
NCNN_FILES = ("mobile/model.ncnn.param", "mobile/model.ncnn.bin")
MAX_TENSORRT_BATCH = 64
TENSORRT_BATCHES = {"min": 1, "opt": 8, "max": MAX_TENSORRT_BATCH}
# These cut a batch into parts.
_BY_SAMPLE = ("onnxruntime-tensorrt", "onnxruntime-tensorrt-fp16", "paddle-tensorrt", "ncnn")

MAX_RELATIVE_ERROR = {"fp32": 1e-3, "int8": 0.05}  # integer kernels round in their own ways


class Request(NamedTuple):
    bundle: Bundle
    files: list[Path]
    threads: int
    gpu: int
    callers: int = 1  # the threads that will run it at once


class Kind(NamedTuple):
    open: Callable[[Request], Runner]
    files: tuple[str, ...]
    is_installed: Callable[[], object]
    needs: str


class _InOrder(Runner):
    """For a runtime that gives its outputs as a list, without the model's names for them."""

    def __init__(self, request: Request, call: Callable[[Tensors], Iterable[np.ndarray]]) -> None:
        info = request.bundle.model
        self.input_names = list(info.preprocessing.inputs())
        self._output_names = info.network_outputs
        self._call = call

    def run(self, inputs: Tensors) -> Tensors:
        return dict(zip(self._output_names, self._call(inputs), strict=True))


class _Decoded(Runner):
    """For a format that holds only the network."""

    def __init__(self, network: Runner, decoder: Path) -> None:
        self.input_names = network.input_names
        self._network = network
        self._decoder = Runtime(decoder, threads=1)

    def run(self, inputs: Tensors) -> Tensors:
        return self._decoder.run(self._network.run(inputs))


def _forbid_tf32() -> None:
    """cuBLAS, cuDNN and TensorRT would round float32 products to 10 bits. Each reads this once."""
    os.environ["NVIDIA_TF32_OVERRIDE"] = "0"


def usable_runtime(bundle: Bundle) -> str:
    """The bundle's own, or the portable one on a machine that lacks that."""
    is_present = bundle.runtime in CPU_RUNTIMES and can_run(bundle.runtime)
    return bundle.runtime if is_present else RUNTIME


def open_runtime(
    name: str, folder: Path, bundle: Bundle, threads: int, gpu: int = 0, callers: int = 1
) -> Runner:
    if name not in RUNTIMES:
        raise UserError(f"There is no runtime {name}. Choose from {', '.join(RUNTIMES)}.")
    kind = RUNTIMES[name]
    files = [bundle.intact(folder, file) for file in files_of(name, bundle)]
    if not kind.is_installed():
        raise UserError(f"The runtime {name} needs {kind.needs}.")
    obstacle = _obstacle(name, bundle)
    if obstacle:
        raise UserError(f"{folder} {obstacle}, which the runtime {name} cannot do.")
    runner = kind.open(Request(bundle, files, threads, gpu, callers))
    if bundle.model.has_decoder and not _has_decoder(kind):
        return _Decoded(runner, bundle.intact(folder, DECODER_FILE))
    return runner


def _has_decoder(kind: Kind) -> bool:
    """Whether a model in this format would include its decoder."""
    return kind.files[0].endswith((".onnx", ".ort"))


def files_of(name: str, bundle: Bundle) -> Sequence[str]:
    return bundle.model.onnx_files if name in CPU_RUNTIMES else RUNTIMES[name].files


def _obstacle(name: str, bundle: Bundle) -> str | None:
    info, kind = bundle.model, RUNTIMES[name]
    if info.further_networks() and name not in CPU_RUNTIMES:
        return "runs several networks"
    if not info.preprocessing.stacks_samples and name in _BY_SAMPLE:
        return "joins the samples of a batch"
    if not (_has_decoder(kind) or info.raw_outputs or info.outputs == info.network_outputs):
        return "can answer `unsure`"
    return None


def present_runtimes(bundle: Bundle) -> list[str]:
    """Those that are installed, and that the bundle has files for.

    bf16 changes the answers, so it counts only for a bundle that was scored in it.
    """
    has_files = (n for n, kind in RUNTIMES.items() if bundle.checksums.keys() >= set(kind.files))
    scored = (name for name in has_files if name != IN_BF16 or name == bundle.runtime)
    whole = (name for name in scored if not _obstacle(name, bundle))
    return [name for name in whole if RUNTIMES[name].is_installed()]


def _on_cpu(name: str, needs: str, file: str = ONNX_FILE) -> Kind:
    def open_(request: Request) -> Runner:
        info = request.bundle.model
        return open_model(name, request.files, info, request.threads, request.callers)

    return Kind(open_, (file,), partial(can_run, name), needs)


def _onnxruntime_on_gpu(provider: str, request: Request) -> Runner:
    _forbid_tf32()
    device = {"device_id": request.gpu}
    providers: list[tuple[str, dict[str, Any]]] = [
        ("CUDAExecutionProvider", device | {"use_tf32": 0})
    ]
    if provider.startswith("Tensorrt"):
        inputs = request.bundle.model.preprocessing.inputs()
        shapes = {
            f"trt_profile_{bound}_shapes": _tensorrt_shapes(inputs, batch)
            for bound, batch in TENSORRT_BATCHES.items()
        }
        is_fp16 = request.files[0].name == FP16_FILE
        precisions = {
            "trt_int8_enable": request.bundle.model.precision == "int8",
            "trt_fp16_enable": is_fp16,
            "trt_layer_norm_fp32_fallback": is_fp16,
        }
        providers.insert(0, (provider, device | shapes | precisions))
    session = onnxruntime.InferenceSession(request.files[0], providers=providers, enable_fallback=0)
    if provider not in session.get_providers():  # it would fall back to the CPU without a word
        raise UserError(f"ONNX Runtime could not start {provider} on GPU {request.gpu}.")
    runner = SessionRunner(session)
    return InParts(runner, MAX_TENSORRT_BATCH) if provider.startswith("Tensorrt") else runner


def _tensorrt_shapes(inputs: Mapping[str, TensorSpec], batch: int) -> str:
    shapes = []
    for name, spec in inputs.items():
        is_shortest = spec.is_ragged and batch == TENSORRT_BATCHES["min"]
        shape = (1, *spec.shape[1:]) if is_shortest else spec.shape
        shapes.append(f"{name}:{'x'.join(map(str, (batch, *shape)))}")
    return ",".join(shapes)


def _paddle(device: str, request: Request) -> Runner:
    if device == "gpu":
        _forbid_tf32()
    with quiet_imports():
        from paddle import inference

    config = inference.Config(*map(str, request.files))
    config.disable_glog_info()
    if device == "cpu":
        if b'_interp"' in request.files[0].read_bytes():  # Paddle 3.3 cannot resize with oneDNN
            config.disable_onednn()
        else:
            config.enable_onednn()
        config.set_cpu_math_library_num_threads(request.threads)
    else:
        config.enable_use_gpu(256, request.gpu)  # megabytes to start with
    predictor = inference.create_predictor(config)

    def run(inputs: Tensors) -> list[np.ndarray]:
        for name, values in inputs.items():
            predictor.get_input_handle(name).copy_from_cpu(np.ascontiguousarray(values))
        predictor.run()
        names = predictor.get_output_names()
        return [predictor.get_output_handle(name).copy_to_cpu() for name in names]

    return _InOrder(request, run)


def _paddle_tensorrt(request: Request) -> Runner:
    """Paddle 3 converts the model ahead of time, and then runs the result like any other.

    It always builds on GPU 0, so that happens in a process which sees only the one that is wanted.
    """
    _forbid_tf32()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    gpu = visible.split(",")[request.gpu] if visible else str(request.gpu)
    with TemporaryDirectory() as scratch:
        stem = Path(scratch, "converted")
        bundle = request.files[0].parents[1]
        command = [
            sys.executable,
            "-m",
            "paddleline.deploy.paddle_tensorrt",
            str(bundle),
            str(stem),
        ]
        environment = os.environ | {"CUDA_VISIBLE_DEVICES": gpu}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise UserError(f"Paddle could not build a TensorRT engine:\n{done.stderr[-1000:]}")
        files = [stem.with_suffix(file.suffix) for file in request.files]
        return InParts(_paddle("gpu", request._replace(files=files)), MAX_TENSORRT_BATCH)


def _ncnn(request: Request) -> Runner:
    import ncnn

    info = request.bundle.model
    net = ncnn.Net()
    net.opt.num_threads = request.threads
    for option in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_storage"):
        setattr(net.opt, f"use_{option}", False)
    if net.load_param(str(request.files[0])) or net.load_model(str(request.files[1])):
        raise UserError(f"ncnn cannot load {request.files[0]}: it lacks one of its layers.")

    def run_one(sample: Tensors) -> Tensors:
        extractor = net.create_extractor()
        for place, values in enumerate(info.preprocessing.normalized(sample).values()):
            extractor.input(f"in{place}", ncnn.Mat(values).clone())
        names = info.network_outputs
        outputs = {name: extractor.extract(f"out{n}")[1] for n, name in enumerate(names)}
        arrays = {name: np.array(mat) for name, mat in outputs.items()}
        # A decoder's inputs keep a side of 1, as for one class. Logits may come as (1, 1, classes).
        return (
            arrays
            if info.has_decoder
            else {n: np.atleast_1d(a.squeeze()) for n, a in arrays.items()}
        )

    return _InOrder(request, lambda inputs: stack(list(map(run_one, unstack(inputs)))).values())


def _on_gpu(provider: str, file: str = ONNX_FILE) -> Kind:
    def is_installed() -> bool:
        return provider in onnxruntime.get_available_providers()

    needs = "onnxruntime-gpu in place of onnxruntime"
    return Kind(partial(_onnxruntime_on_gpu, provider), (file,), is_installed, needs)


def _has_paddle_gpu(*more: str) -> bool:
    return any(distributions(name="paddlepaddle-gpu")) and all(map(find_spec, more))


RUNTIMES = {
    RUNTIME: _on_cpu(RUNTIME, "onnxruntime"),
    "onnxruntime-cuda": _on_gpu("CUDAExecutionProvider"),
    "onnxruntime-tensorrt": _on_gpu("TensorrtExecutionProvider"),
    "onnxruntime-cuda-fp16": _on_gpu("CUDAExecutionProvider", FP16_FILE),
    "onnxruntime-tensorrt-fp16": _on_gpu("TensorrtExecutionProvider", FP16_FILE),
    "openvino": _on_cpu("openvino", "paddleline[openvino]"),
    "openvino-bf16": _on_cpu("openvino-bf16", "paddleline[openvino] and a processor with bf16"),
    "paddle": Kind(
        partial(_paddle, "cpu"), PADDLE_FILES, partial(find_spec, "paddle"), "paddleline[cpu]"
    ),
    "paddle-gpu": Kind(partial(_paddle, "gpu"), PADDLE_FILES, _has_paddle_gpu, "paddlepaddle-gpu"),
    "paddle-tensorrt": Kind(
        _paddle_tensorrt,
        PADDLE_FILES,
        partial(_has_paddle_gpu, "tensorrt"),
        "paddlepaddle-gpu and tensorrt",
    ),
    "ort": _on_cpu(RUNTIME, "onnxruntime", ORT_FILE),
    "ncnn": Kind(_ncnn, NCNN_FILES, partial(find_spec, "ncnn"), "paddleline[ncnn]"),
}


def require_agreement(name: str, outputs: Tensors, expected: Tensors, precision: str) -> None:
    for key, values in expected.items():
        error = np.abs(outputs[key].reshape(values.shape) - values).max()
        if not error <= MAX_RELATIVE_ERROR[precision] * np.abs(values).max():
            raise UserError(f"The {name} model's outputs differ from ONNX's by up to {error:.2g}.")
