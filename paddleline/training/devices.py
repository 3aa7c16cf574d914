"""Chooses where to train."""

import shutil
from typing import Literal

import paddle

from paddleline.console import warn
from paddleline.errors import UserError


def use_device(wanted: Literal["auto", "cpu", "gpu"]) -> str:
    """Make the device Paddle's default. Call it before building a model."""
    gpu_wheel = paddle.device.is_compiled_with_cuda()
    has_gpu = gpu_wheel and paddle.device.cuda.device_count() > 0
    if wanted == "gpu" and not has_gpu:
        cause = "no GPU is visible" if gpu_wheel else "this is Paddle's CPU wheel"
        raise UserError(f"train.device is gpu, but {cause}. See docs/training.md.")
    if wanted == "auto" and not gpu_wheel and shutil.which("nvidia-smi"):
        warn("This machine has an NVIDIA driver, but Paddle's CPU wheel cannot use its GPUs.")
    device = "gpu" if has_gpu and wanted != "cpu" else "cpu"
    if device == "gpu":
        paddle.set_flags({"FLAGS_cudnn_deterministic": True})
    paddle.set_device(device)
    return device
