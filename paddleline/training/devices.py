"""Chooses where to train, and on how many processes."""

import gc
import os
import shutil

import paddle

from paddleline.console import warn
from paddleline.errors import UserError
from paddleline.training.params import BaseFitParams

LEAST_BATCH = 16  # for each device under `processes: auto`; batch norm needs about this many


def accelerators() -> dict[str, int]:
    """How many devices Paddle sees, of each kind that it was built for or has a plug-in for."""
    plugged_in = paddle.device.get_all_custom_device_type() or []
    counts = {kind: paddle.base.core.get_custom_device_count(kind) for kind in plugged_in}
    if paddle.device.is_compiled_with_cuda():
        counts["gpu"] = paddle.device.cuda.device_count()
    if paddle.device.is_compiled_with_xpu():
        counts["xpu"] = paddle.device.xpu.device_count()
    return counts


def device_kind(wanted: str) -> str:
    """Resolve the setting `train.device`."""
    counts = accelerators()
    if wanted == "auto":
        return next((kind for kind in counts if counts[kind]), "cpu")
    if wanted != "cpu" and not counts.get(wanted):
        cause = (
            f"this Paddle has {' and '.join(counts)}" if counts else "this is Paddle's CPU wheel"
        )
        if wanted in counts:
            cause = "none is visible"
        raise UserError(f"train.device is {wanted}, but {cause}. See docs/devices.md.")
    return wanted


def device_numbers(wanted: str) -> list[int]:
    """The accelerators that this process may use, among those that Paddle sees."""
    kind = device_kind(wanted)
    selected = os.environ.get(f"FLAGS_selected_{kind}s")
    if kind == "cpu" or not selected:
        return list(range(accelerators().get(kind, 0)))
    return list(map(int, selected.split(",")))


def device_count(wanted: str) -> int:
    return len(device_numbers(wanted))


def use_device(wanted: str) -> str:
    """Make the device Paddle's default, and return its kind. Call it before building a model."""
    if wanted == "auto" and not accelerators() and shutil.which("nvidia-smi"):
        warn("This machine has an NVIDIA driver, but Paddle's CPU wheel cannot use its GPUs.")
    kind = device_kind(wanted)
    if kind == "gpu":
        paddle.set_flags({"FLAGS_cudnn_deterministic": True})
    paddle.set_device(kind)  # under the launcher, the one that it gave this process
    return kind


def use_device_for(params: BaseFitParams) -> str:
    """A model that needs pipeline stages fits no single device, so it waits on the CPU."""
    return use_device(params.device if params.pipeline_stages == 1 else "cpu")


def free_cached_memory() -> None:
    """Paddle keeps all of a device's memory that it has once needed, as a probe may have."""
    if paddle.get_device() != "cpu":
        gc.collect()
        paddle.device.empty_cache()


def can_synchronize_batch_norm(wanted: str) -> bool:
    kernels = paddle.base.core._get_all_register_op_kernels().get("sync_batch_norm", [])
    return any(f"({device_kind(wanted)}" in kernel for kernel in kernels)


def processes_per_host(params: BaseFitParams, samples: int) -> int:
    """For training on this many samples."""
    devices, stages = device_count(params.device), params.pipeline_stages
    if params.processes == "auto":
        # An adapted batch was made for the devices, and synchronized batch norm sees all of one.
        is_made_to_split = "batch_size" in params.adapt or params.sync_batch_norm or stages > 1
        least = (1 if is_made_to_split else LEAST_BATCH) * params.hosts * params.accumulate
        pipelines = min(devices // stages, min(params.batch_size, samples) // least)
        wanted = stages * max(1, pipelines)
    else:
        wanted = params.processes
    if 0 < devices < wanted:
        key = "pipeline_stages" if params.processes == "auto" else "processes"
        raise UserError(f"train.{key} is {wanted}, but only {devices} devices are free.")
    if not devices and 1 < stages < wanted * params.hosts:  # Fleet cannot set that up over gloo
        raise UserError("A CPU runs only one pipeline: train.processes must equal pipeline_stages.")
    return wanted
