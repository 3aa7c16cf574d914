"""Trains, reduces, exports and runs a tiny model on every device, each step against the CPU."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import paddle

from paddleline.data.cache import Cache
from paddleline.models.export import export_model
from paddleline.models.model import Model
from paddleline.training.devices import gpu_count, use_device
from paddleline.training.fit import fit

# Relative errors. TF32 and half precision round, and training compounds that.
TOLERANCES = {"none": 0.03, "fp16": 0.15, "bf16": 0.3}
CPU_PROCESSES = 2


class Trial(NamedTuple):
    """What a task gives for the check. Its model must have no batch norm and no dropout."""

    data: Cache
    new_model: Callable[[], Model]
    params: Any


class Check(NamedTuple):
    title: str
    error: Callable[[], float]  # against the CPU
    tolerance: float


def training_checks(trial: Trial, bundle: Path) -> Iterator[Check]:
    """The last exports into `bundle`. Without a GPU, the CPU's kernels and processes stand in."""
    gpus = gpu_count("auto")
    use_device("cpu")
    start = trial.new_model().weights()
    expected = _change(_trained(trial, start, "cpu", device="cpu", kernels="stock"), start)

    def error(place: str, **settings: Any) -> float:
        change = _change(_trained(trial, start, place, **settings), start)
        return float(np.linalg.norm(change - expected) / np.linalg.norm(expected))

    places = [f"gpu:{number}" for number in range(gpus)] or ["cpu"]
    for place in places:
        yield Check(f"training on {place}", partial(error, place), TOLERANCES["none"])
    for amp in ("fp16", "bf16") if gpus else ():
        yield Check(f"training in {amp}", partial(error, places[0], amp=amp), TOLERANCES[amp])
    processes = gpus or CPU_PROCESSES
    if processes > 1:
        reduced = partial(error, places[0], processes=processes, kernels="stock")
        yield Check(f"training on {processes} processes", reduced, TOLERANCES["none"])

    def export() -> float:
        """It compares the file with the model by itself."""
        paddle.set_device(places[-1])
        export_model(trial.new_model(), bundle)
        return 0

    yield Check(f"export from {places[-1]}", export, 0)


def _trained(trial: Trial, start: dict[str, np.ndarray], place: str, **settings: Any) -> Model:
    paddle.set_device(place)
    model = trial.new_model()
    model.set_weights(start)  # each device draws other random numbers
    fit(model, trial.data, trial.params.model_copy(update=settings))
    return model


def _change(model: Model, start: dict[str, np.ndarray]) -> np.ndarray:
    return np.concatenate(
        [(values - start[key]).ravel() for key, values in model.weights().items()]
    )
