"""Chooses where to train."""

import shutil
from typing import Literal

import numpy as np
import paddle

from paddleline.console import warn
from paddleline.errors import UserError
from paddleline.training.params import BaseFitParams

LEAST_BATCH = 16  # for each GPU under `processes: auto`; batch norm needs about this many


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


def upload(values: np.ndarray) -> paddle.Tensor:
    """To the default device. From pinned memory, the host need not wait for the GPU's queue."""
    if paddle.get_device() == "cpu":
        return paddle.to_tensor(values)
    return paddle.to_tensor(values, place=paddle.CUDAPinnedPlace()).cuda(blocking=False)


def processes_per_host(params: BaseFitParams) -> int:
    gpus = gpu_count(params.device)
    if params.processes == "auto":
        # Synchronized batch norm sees the whole batch, however it is split.
        least = 1 if params.sync_batch_norm else LEAST_BATCH
        return max(1, min(gpus, params.batch_size // (least * params.hosts * params.accumulate)))
    if 0 < gpus < params.processes:
        raise UserError(f"train.processes is {params.processes}, but {gpus} GPUs are visible.")
    return params.processes


def gpu_count(wanted: str) -> int:
    """Return how many GPUs training can use, given the setting `train.device`."""
    usable = wanted != "cpu" and paddle.device.is_compiled_with_cuda()
    return paddle.device.cuda.device_count() if usable else 0
