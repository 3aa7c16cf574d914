"""Every runtime that can run a bundle, behind one interface."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import onnxruntime

from paddleline.deploy.bundle import Bundle
from paddleline.deploy.runtime import RUNTIME, Runtime
from paddleline.errors import UserError
from paddleline.models.info import ONNX_FILE, PADDLE_FILES
from paddleline.quiet import quiet_imports

ORT_FILE, NCNN_FILES = "mobile/model.ort", ("mobile/model.ncnn.param", "mobile/model.ncnn.bin")
MAX_TENSORRT_BATCH = 64

Run = Callable[[np.ndarray], np.ndarray]  # from uint8 images to float32 outputs; for one thread


class Request(NamedTuple):
    bundle: Bundle
    files: list[Path]
    threads: int
    gpu: int


class Kind(NamedTuple):
    open: Callable[[Request], Run]
    files: tuple[str, ...]
    is_installed: Callable[[], object]
    needs: str


def open_runtime(name: str, folder: Path, bundle: Bundle, threads: int, gpu: int = 0) -> Run:
    if name not in RUNTIMES:
        raise UserError(f"There is no runtime {name}. Choose from {', '.join(RUNTIMES)}.")
    kind = RUNTIMES[name]
    files = [bundle.intact(folder, file) for file in kind.files]
    if not kind.is_installed():
        raise UserError(f"The runtime {name} needs {kind.needs}.")
    return kind.open(Request(bundle, files, threads, gpu))


def present_runtimes(bundle: Bundle) -> list[str]:
    """Those that are installed, and that the bundle has files for."""
    has_files = (n for n, kind in RUNTIMES.items() if bundle.checksums.keys() >= set(kind.files))
    return [name for name in has_files if RUNTIMES[name].is_installed()]


def _onnxruntime(request: Request) -> Run:
    return Runtime(request.files[0], request.threads)


def _onnxruntime_on_gpu(provider: str, request: Request) -> Run:
    device = {"device_id": request.gpu}
    providers: list[tuple[str, dict[str, Any]]] = [
        ("CUDAExecutionProvider", device | {"use_tf32": 0})
    ]
    if provider.startswith("Tensorrt"):
        size = request.bundle.model.preprocessing.size
        batches = {"min": 1, "opt": 8, "max": MAX_TENSORRT_BATCH}
        shapes = {
            f"trt_profile_{k}_shapes": f"images:{n}x{size}x{size}x3" for k, n in batches.items()
        }
        is_int8 = request.bundle.model.precision == "int8"
        providers.insert(0, (provider, {**device, **shapes, "trt_int8_enable": is_int8}))
    session = onnxruntime.InferenceSession(request.files[0], providers=providers)
    if provider not in session.get_providers():  # it would fall back to the CPU without a word
        raise UserError(f"ONNX Runtime could not start {provider} on GPU {request.gpu}.")
    return lambda images: session.run(None, {"images": images})[0]


def _openvino(request: Request) -> Run:
    import openvino

    # Left to itself it would compute in bf16 where it can, and answer differently.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": request.threads}
    settings["ENABLE_CPU_PINNING"] = False  # several workers would all pin to the first core
    model = openvino.Core().compile_model(request.files[0], "CPU", settings)
    return lambda images: model([images])[0]


def _paddle(device: str, request: Request) -> Run:
    with quiet_imports():
        from paddle import inference

    config = inference.Config(*map(str, request.files))
    config.disable_glog_info()
    if device == "cpu":
        config.enable_onednn()
        config.set_cpu_math_library_num_threads(request.threads)
    else:
        config.enable_use_gpu(256, request.gpu)  # megabytes to start with
    predictor = inference.create_predictor(config)

    def run(images: np.ndarray) -> np.ndarray:
        predictor.get_input_handle("images").copy_from_cpu(np.ascontiguousarray(images))
        predictor.run()
        outputs: np.ndarray = predictor.get_output_handle(
            predictor.get_output_names()[0]
        ).copy_to_cpu()
        return outputs

    return run


def _paddle_tensorrt(request: Request) -> Run:
    """Paddle 3 converts the model ahead of time, and then runs the result like any other."""
    with quiet_imports():
        from paddle.tensorrt import export

    size = request.bundle.model.preprocessing.size
    shapes = [(batch, size, size, 3) for batch in (1, 8, MAX_TENSORRT_BATCH)]
    samples = tuple(np.zeros(shape, np.uint8) for shape in shapes)
    with TemporaryDirectory() as scratch:
        stem = Path(scratch, "converted")
        config = export.TensorRTConfig(
            [export.Input(warmup_data=samples)], save_model_dir=str(stem)
        )
        export.convert(str(request.files[0].with_suffix("")), config)
        files = [stem.with_suffix(file.suffix) for file in request.files]
        return _paddle("gpu", request._replace(files=files))


def _ncnn(request: Request) -> Run:
    import ncnn

    net, rules = ncnn.Net(), request.bundle.model.preprocessing
    net.opt.num_threads = request.threads
    for option in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_storage"):
        setattr(net.opt, f"use_{option}", False)
    if net.load_param(str(request.files[0])) or net.load_model(str(request.files[1])):
        raise UserError(f"ncnn cannot load {request.files[0]}: it lacks one of its layers.")

    def run_one(image: np.ndarray) -> np.ndarray:
        pixels = ((image / 255 - rules.mean) / rules.std).transpose(2, 0, 1).astype(np.float32, "C")
        extractor = net.create_extractor()
        extractor.input("in0", ncnn.Mat(pixels).clone())
        return np.array(extractor.extract("out0")[1]).ravel()

    return lambda images: np.stack([run_one(image) for image in images])


def _on_gpu(provider: str) -> Kind:
    def is_installed() -> bool:
        return provider in onnxruntime.get_available_providers()

    needs = "onnxruntime-gpu in place of onnxruntime"
    return Kind(partial(_onnxruntime_on_gpu, provider), (ONNX_FILE,), is_installed, needs)


def _has_paddle_gpu(*more: str) -> bool:
    return any(distributions(name="paddlepaddle-gpu")) and all(map(find_spec, more))


RUNTIMES = {
    RUNTIME: Kind(_onnxruntime, (ONNX_FILE,), lambda: True, "onnxruntime"),
    "onnxruntime-cuda": _on_gpu("CUDAExecutionProvider"),
    "onnxruntime-tensorrt": _on_gpu("TensorrtExecutionProvider"),
    "openvino": Kind(
        _openvino, (ONNX_FILE,), partial(find_spec, "openvino"), "paddleline[openvino]"
    ),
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
    "ort": Kind(_onnxruntime, (ORT_FILE,), lambda: True, "onnxruntime"),
    "ncnn": Kind(_ncnn, NCNN_FILES, partial(find_spec, "ncnn"), "paddleline[ncnn]"),
}
