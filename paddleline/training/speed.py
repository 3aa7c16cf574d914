"""Times full training steps: forward, backward and the optimizers."""

from collections.abc import Iterable
from itertools import count
from time import perf_counter

import numpy as np

from paddleline.data.cache import Batch
from paddleline.data.tensors import Tensors
from paddleline.kernels.accelerate import accelerated
from paddleline.models.model import Model
from paddleline.training.layers import frozen
from paddleline.training.objective import BaseObjective
from paddleline.training.params import BaseFitParams
from paddleline.training.part import model_part

WARMUP_STEPS = 2
MIN_STEPS = 3


def step_seconds(steps: Iterable[object], seconds: float) -> np.ndarray:
    """The time of each step after a warm-up, for at least `seconds`. Each item ends one step."""
    ends = []
    for _ in steps:
        ends.append(perf_counter())
        timed = ends[WARMUP_STEPS - 1 :]
        if len(timed) > MIN_STEPS and timed[-1] - timed[0] >= seconds:
            break
    return np.diff(ends[WARMUP_STEPS - 1 :])


def samples_per_second(
    model: Model,
    objective: BaseObjective,
    targets: Tensors,
    params: BaseFitParams,
    seconds: float = 0,
) -> float:
    """The rate of the task's own step, without a loader: on made-up inputs and these targets."""
    size = params.batch_size
    batch = Batch(model.info.preprocessing.example_inputs(size), targets)
    with accelerated(model, params.kernels), frozen(model, params.freeze) as start_training:
        step = model_part(model.info.task).step_class(model, objective, params)
        start_training()
        times = step_seconds((step(*batch, 1e-4, number, size) for number in count()), seconds)
    return size / float(np.median(times))
