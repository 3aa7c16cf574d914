"""Times full training steps: forward, backward and the optimizer."""

from statistics import median
from time import perf_counter

from paddleline.data.cache import Batch
from paddleline.data.tensors import sample_count
from paddleline.kernels.accelerate import accelerated
from paddleline.models.model import Model
from paddleline.training.layers import frozen
from paddleline.training.objective import BaseObjective
from paddleline.training.params import BaseFitParams
from paddleline.training.step import TrainingStep

WARMUP_STEPS = 2
MIN_STEPS = 3


def samples_per_second(
    model: Model, objective: BaseObjective, batch: Batch, params: BaseFitParams, seconds: float
) -> float:
    """The rate of the median step."""
    count = sample_count(batch.inputs)
    times: list[float] = []
    with accelerated(model, params.kernels), frozen(model, params.freeze) as start_training:
        step = TrainingStep(model, objective, params)
        start_training()
        while len(times) < WARMUP_STEPS + MIN_STEPS or sum(times[WARMUP_STEPS:]) < seconds:
            started = perf_counter()
            step(*batch, 1e-4, len(times), count)
            times.append(perf_counter() - started)
    return count / median(times[WARMUP_STEPS:])
