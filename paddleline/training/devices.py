"""Chooses where to train."""

import shutil
from typing import Literal

import paddle

from paddleline.config.fit import FitParams
from paddleline.console import warn
from paddleline.errors import UserError


def use_device(wanted: Literal["auto", "cpu", "gpu"]) -> str:
    """Make the device Paddle's default. Call it before building a model."""
    gpu_wheel = paddle.device.is_compiled_with_cuda()
    if wanted == "gpu" and not gpu_count(wanted):
        cause = "no GPU is visible" if gpu_wheel else "this is Paddle's CPU wheel"
        raise UserError(f"train.device is gpu, but {cause}. See docs/devices.md.")
    if wanted == "auto" and not gpu_wheel and shutil.which("nvidia-smi"):
        warn("This machine has an NVIDIA driver, but Paddle's CPU wheel cannot use its GPUs.")
    device = "gpu" if gpu_count(wanted) else "cpu"
    if device == "gpu":
        paddle.set_flags({"FLAGS_cudnn_deterministic": True})
    paddle.set_device(device)  # under the launcher, `gpu` is the one that it gave this process
    return device


def processes_per_host(params: FitParams) -> int:
    gpus = gpu_count(params.device)
    if params.processes == "auto":
        return max(1, gpus)
    if 0 < gpus < params.processes:
        raise UserError(f"train.processes is {params.processes}, but {gpus} GPUs are visible.")
    return params.processes


def gpu_count(wanted: str) -> int:
    """Return how many GPUs training can use, given the setting `train.device`."""
    usable = wanted != "cpu" and paddle.device.is_compiled_with_cuda()
    return paddle.device.cuda.device_count() if usable else 0
