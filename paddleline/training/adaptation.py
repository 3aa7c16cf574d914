"""Fits the settings that `train.adapt` names to the accelerators, by a short probe of one of them.

A batch that is `growth` times as large gets the root of that in both its rate and its epochs. So
the rate times the number of steps stays what the recipe has.
"""

import math
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from pydantic import BaseModel

from paddleline.config.stored import read_json, write_json
from paddleline.data.pack import digest_of
from paddleline.errors import UserError
from paddleline.threads import thread_limit
from paddleline.training.devices import LEAST_BATCH, can_synchronize_batch_norm, device_count
from paddleline.training.loop import OutOfMemory, Run, train
from paddleline.training.pace import endless
from paddleline.training.precision import half_precisions
from paddleline.training.speed import step_seconds

PROBES = Path(".paddleline/probes")
PROBE_SECONDS = 1
HEADROOM = 1.25  # the probe's batch against the real one, for other samples and gradient buckets
MOST_GROWTH = 16  # unless the devices need more. Accuracy has not been compared past it.
LEAST_STEPS = 4  # in an epoch
FEWEST_FOR_EACH = 4  # samples of a batch, for each device
LEAST_GAIN = 1.1  # in speed, for which half precision is worth its rounding


class _Probe(BaseModel):
    amp: str
    fastest: int  # the batch on one device that ends the run soonest
    most: int | None  # the largest that fits, if one was found not to


def adapted(run: Run) -> dict[str, Any]:
    """The settings to change. There are none on a CPU."""
    params = run.params
    if not params.adapt or paddle.get_device() == "cpu":
        return {}
    per_host = device_count(params.device) if params.processes == "auto" else params.processes
    devices = per_host * params.hosts
    usual, samples = params.batch_size, len(run.data.train)
    # Even a few samples are spread over all the devices.
    spread = min(FEWEST_FOR_EACH * devices, samples) // usual
    least = min(usual, LEAST_BATCH)
    limit = max(MOST_GROWTH, math.ceil(devices * least / usual))
    most_growth = max(min(samples // (LEAST_STEPS * usual), limit), spread, 1)
    if "batch_size" not in params.adapt:
        most_growth = 1
    probe = _cached_probe(run, math.ceil(most_growth * usual / devices), least, per_host)
    growth = min(most_growth, math.ceil(devices * probe.fastest / usual))
    each = math.ceil(growth * usual / devices)
    factor = math.sqrt(growth)
    changes: dict[str, Any] = {"batch_size": growth * usual, "amp": probe.amp}
    if probe.most:
        changes["accumulate"] = max(params.accumulate, math.ceil(each / probe.most))
    if devices > 1 and each < least and can_synchronize_batch_norm(params.device):
        changes["sync_batch_norm"] = True
    if "lr" in params.adapt:
        changes |= {"lr": params.lr * factor, "head_lr": params.head_lr and params.head_lr * factor}
    if "epochs" in params.adapt:
        for key in ("epochs", "evaluate_every", "save_every"):
            changes[key] = round(getattr(params, key) * factor)
    changes["ema"] = params.ema**factor  # its memory stays the same share of the run
    return {key: value for key, value in changes.items() if value != getattr(params, key)}


def _cached_probe(run: Run, largest: int, least: int, per_host: int) -> _Probe:
    """A rerun must find the same settings, or it could not resume."""
    threads = max(1, thread_limit() // per_host)
    kind = paddle.get_device().partition(":")[0]
    name = paddle.device.cuda.get_device_name() if kind == "gpu" else kind
    models = [own.info.model_dump_json() for own in (run.model, run.teacher) if own]
    settings = run.params.model_dump_json(exclude={"seed", "epochs", "lr", "head_lr"})
    key = digest_of(f"{name} {threads} {largest} {models} {settings}".encode())
    file = PROBES / f"{key.hex()[:16]}.json"
    if not file.exists():
        write_json(file, _probe(replace(run, loader_threads=threads), largest, least).model_dump())
    return _Probe.model_validate(read_json(file))


def _probe(run: Run, largest: int, least: int) -> _Probe:
    amp: str = run.params.amp
    batch, most = min(least, largest), None
    while not (rate := _rate(run, batch, amp)):
        if batch == 1:
            raise UserError(
                "One sample does not fit into the device's memory. "
                "Set train.recompute or train.pipeline_stages, or choose a smaller model."
            )
        most = batch = batch // 2
    for half in half_precisions()[:1] if "amp" in run.params.adapt else []:
        # A small batch may not show the gain, as the host then sets the pace.
        tried = batch if most else min(4 * batch, largest)
        if _rate(run, tried, half) > LEAST_GAIN * _rate(run, tried, amp):
            amp, rate = half, _rate(run, batch, half)
    while not most and 2 * batch <= largest:
        doubled = _rate(run, 2 * batch, amp)
        if not doubled:
            most = batch
        if doubled < math.sqrt(2) * rate:  # which the further epochs would take
            break
        batch, rate = 2 * batch, doubled
    return _Probe(amp=amp, fastest=batch, most=most)


def _rate(run: Run, batch: int, amp: str) -> float:
    """Samples a second, with the loader and any teacher, or 0 if the memory is too small."""
    size = min(int(HEADROOM * batch), len(run.data.train))
    trial = endless(run, batch_size=size, amp=amp, accumulate=1)
    weights = run.model.weights()
    try:
        with closing(train(trial)) as events:
            times = step_seconds((event for event in events if event is None), PROBE_SECONDS)
        rate = size / float(np.median(times))
    except OutOfMemory:
        rate = 0
    run.model.clear_gradients(set_to_zero=False)
    run.model.set_weights(weights)
    return rate
