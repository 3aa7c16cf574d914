"""How the speed of real training, loader and all, grows with the number of devices."""

import math
from collections.abc import Iterator
from contextlib import closing
from itertools import product
from typing import Any

from paddleline.data.cache import Cache
from paddleline.errors import UserError
from paddleline.kernels.accelerate import choose_kernels
from paddleline.models.model import Model
from paddleline.threads import available_cpus, limit_threads
from paddleline.training.devices import device_count
from paddleline.training.launch import train_in_workers
from paddleline.training.loop import Run
from paddleline.training.pace import endless
from paddleline.training.params import BaseFitParams
from paddleline.training.precision import half_precisions
from paddleline.training.speed import step_seconds


def measure_scaling(
    model: Model, data: Cache, recipe: BaseFitParams, devices: int | None, seconds: float
) -> Iterator[dict[str, Any]]:
    """Each device gets a whole batch. Without a GPU, a device is one core."""
    if not len(data.train):
        noun = data.info.preprocessing.noun
        raise UserError(f"There are no training {noun}s to time. Empty branches.scaling.")
    if recipe.pipeline_stages > 1:
        raise UserError(
            "A model in pipeline stages cannot run on one device. Empty branches.scaling."
        )
    gpus = device_count(recipe.device)
    # An adapted batch was that of all the devices.
    each = math.ceil(recipe.batch_size / max(gpus, 1)) if recipe.adapt else recipe.batch_size
    alone: dict[str, float] = {}
    most = min(filter(None, (devices, gpus or available_cpus())))
    counts = sorted({most, *(2**power for power in range(most.bit_length()))})
    for (name, precision), count in product(_precisions(gpus).items(), counts):
        batch = min(count * each, len(data.train))
        changes = precision | {"hosts": 1, "processes": count, "batch_size": batch}
        if not gpus:
            limit_threads(count)
        run = endless(Run(model, data, recipe), **changes)
        with closing(train_in_workers(run)) as events:
            times = step_seconds((event for event in events if event is None), seconds)
        rate = batch / float(times.mean())
        efficiency = rate / count / alone.setdefault(name, rate)
        yield {
            "precision": name,
            "devices": count,
            "images_per_second": rate,
            "efficiency": efficiency,
        }


def _precisions(gpus: int) -> dict[str, dict[str, str]]:
    if gpus:
        return {"fp32": {"amp": "none"}} | {amp: {"amp": amp} for amp in half_precisions()[:1]}
    mixed = {"bf16": {"kernels": "auto"}} if choose_kernels("auto") == "bf16" else {}
    return {"fp32": {"kernels": "fp32"}, **mixed}
