"""Times narrowed copies of a model in the deployment runtime."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from paddleline.compress.prune.budget import Budget
from paddleline.compress.prune.profile import Measurement, Profile
from paddleline.compress.prune.pruner import Plan, Pruner, whole_plan
from paddleline.compress.quantize.int8 import Quantizer
from paddleline.console import progress
from paddleline.measure.hardware import hardware
from paddleline.measure.latency import Turn, speedup, take_turn, time_in_turns
from paddleline.models.export import export_model
from paddleline.models.model import Model
from paddleline.models.runtime import Runtime

SECONDS = 0.5
MULTIPLE = 16


def measure_profile(model: Model, count: int, threads: int) -> Profile:
    """Each copy is timed in turns with the whole model, so drift in the machine cancels out."""
    pruner = Pruner(model, [], "l2", reconstruct=False)
    budget = Budget(model, pruner.channels, [], MULTIPLE)
    ratios = []
    whole_times = []
    costs = []
    with TemporaryDirectory() as scratch, progress("profiling", count) as advance:
        whole = _timers(model, Path(scratch, "whole"), threads)[0]
        for number, plan in enumerate(_plans(pruner, budget, count)):
            timers = _timers(pruner.cut(plan), Path(scratch, str(number)), threads)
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


def _plans(pruner: Pruner, budget: Budget, count: int) -> Iterator[Plan]:
    random = np.random.default_rng(0)
    whole = whole_plan(pruner.model, pruner.channels)
    sizes = [whole.size, *pruner.model.smaller_sizes([0.7])]
    yield whole
    for number, share in enumerate(np.linspace(0.85, 0.25, count - 1)):
        shares = (share * random.lognormal(0, 0.2, len(whole.widths))).clip(0, 1)
        size = sizes[-1] if number % 3 == 1 else whole.size
        yield replace(whole, widths=budget.rounded(shares, MULTIPLE), size=size)


def _timers(model: Model, folder: Path, threads: int) -> list[Turn]:
    """For the model in float, and in INT8."""
    inputs = model.info.preprocessing.example_inputs(1)
    float_file = export_model(model, folder)
    quantizer = Quantizer(float_file, [inputs], folder, float_nodes=model.float_nodes)
    int8 = quantizer.quantize("minmax").SerializeToString()

    def timer(form: Path | bytes) -> Turn:
        call = partial(Runtime(form, threads).run, inputs)
        return lambda _: take_turn(call)

    return [timer(float_file), timer(int8)]
