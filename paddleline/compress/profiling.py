"""Times narrowed copies of a model in the deployment runtime."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from paddleline.compress.budget import Budget
from paddleline.compress.int8 import Quantizer
from paddleline.compress.profile import Measurement, Profile
from paddleline.compress.surgery import Plan, Surgeon, other_sizes, whole_plan
from paddleline.console import progress
from paddleline.deploy.runtime import Runtime
from paddleline.measure.hardware import hardware
from paddleline.measure.latency import Turn, speedup, take_turn, time_in_turns
from paddleline.models.classifier import Classifier
from paddleline.models.export import export_model

SECONDS = 0.5
MULTIPLE = 16


def measure_profile(model: Classifier, count: int, threads: int) -> Profile:
    """Each copy is timed in turns with the whole model, so drift in the machine cancels out."""
    surgeon = Surgeon(model, [], "l2", reconstruct=False)
    budget = Budget(model, surgeon.channels, [], MULTIPLE)
    ratios, whole_times, costs = [], [], []
    with TemporaryDirectory() as scratch, progress("profiling", count) as advance:
        whole = _timers(model, Path(scratch, "whole"), threads)[0]
        for number, plan in enumerate(_plans(surgeon, budget, count)):
            timers = _timers(surgeon.cut(plan), Path(scratch, str(number)), threads)
            times = time_in_turns([whole, *timers], SECONDS)
            ratios.append([speedup(own, times[0]) for own in times[1:]])
            whole_times.append(np.median(times[0]))
            costs.append(budget.costs(plan).tolist())
            advance()
    milliseconds = np.median(whole_times) * np.array(ratios)
    measurements = [
        Measurement(costs=cost, latency_ms={"fp32": fp32, "int8": int8})
        for cost, (fp32, int8) in zip(costs, milliseconds, strict=True)
    ]
    return Profile(hardware=hardware() | {"threads": threads}, measurements=measurements)


def _plans(surgeon: Surgeon, budget: Budget, count: int) -> Iterator[Plan]:
    random, whole = np.random.default_rng(0), whole_plan(surgeon.model, surgeon.channels)
    sizes = [whole.size, *other_sizes(surgeon.model, [0.7])]
    yield whole
    for number, share in enumerate(np.linspace(0.85, 0.25, count - 1)):
        shares = (share * random.lognormal(0, 0.2, len(whole.widths))).clip(0, 1)
        size = sizes[-1] if number % 3 == 1 else whole.size
        yield replace(whole, widths=budget.rounded(shares, MULTIPLE), size=size)


def _timers(model: Classifier, folder: Path, threads: int) -> list[Turn]:
    """For the model in float, and in INT8."""
    image = np.random.default_rng(0).integers(256, size=model.input_spec(1).shape, dtype=np.uint8)
    float_file = export_model(model, folder)
    int8 = Quantizer(float_file, [image], folder).quantize("minmax").SerializeToString()

    def timer(form: Path | bytes) -> Turn:
        call = partial(Runtime(form, threads), image)
        return lambda _: take_turn(call)

    return [timer(float_file), timer(int8)]
