"""How many epochs fit into `train.minutes`, from the time of a few real steps."""

import math
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np

from paddleline.config.stored import read_json, write_json
from paddleline.data.cache import Cache
from paddleline.data.samplers import steps_per_epoch
from paddleline.training.checkpoints import checkpoint_name
from paddleline.training.fit import training_events
from paddleline.training.loop import Run
from paddleline.training.params import BaseFitParams
from paddleline.training.speed import step_seconds

MOST_STRETCH = 4  # of train.epochs
FOLD_VIEWS = 4000  # that a fold trains on, in all its epochs. So its score errs on the low side.
TIMED_SECONDS = 2
ENDLESS = 100_000  # epochs
SCORING_COST = 0.4  # of a sample, against training on it


def epochs_of_fold(epochs: int, samples: int) -> int:
    return min(epochs, math.ceil(FOLD_VIEWS / samples))


def affordable_epochs(run: Run, minutes: float, started: float, folder: Path) -> int:
    """`started` is when those minutes began, by `perf_counter`. A resumed run keeps its answer."""
    name = checkpoint_name(run.params, run.data, 1, run.model, run.teacher)
    record = folder / f"{Path(name).stem}-{minutes:g}.json"
    if not record.exists():
        per_sample = _seconds_per_sample(run)
        affordable = (60 * minutes - (perf_counter() - started)) / per_sample
        choices = np.arange(1, MOST_STRETCH * run.params.epochs + 1)
        costs = [_samples_in_all(epochs, run.params, run.data) for epochs in choices.tolist()]
        write_json(record, int(choices[np.abs(np.subtract(costs, affordable)).argmin()]))
    return int(read_json(record))


def _samples_in_all(epochs: int, params: BaseFitParams, data: Cache) -> float:
    samples = len(data.train)
    if data.folds is None:
        scored = math.ceil(epochs / params.evaluate_every) * len(data.val)
        return epochs * samples + SCORING_COST * scored
    kept = [samples - int((data.folds == fold).sum()) for fold in range(data.folds.max() + 1)]
    return epochs * samples + sum(
        own * (epochs_of_fold(epochs, own) + SCORING_COST) for own in kept
    )


def endless(run: Run, **changes: object) -> Run:
    """One that is timed for a few steps, and so must neither end nor be scored in that time."""
    length = dict.fromkeys(("epochs", "evaluate_every", "save_every"), ENDLESS)
    return replace(run, params=run.params.model_copy(update=length | changes))


def _seconds_per_sample(run: Run) -> float:
    """With the loader, any teacher and all processes. The model is left as it was."""
    weights = run.model.weights()
    with closing(training_events(endless(run))) as events:
        times = step_seconds((event for event in events if event is None), TIMED_SECONDS)
    run.model.set_weights(weights)
    steps = steps_per_epoch(len(run.data.train), run.params.batch_size)
    return float(np.median(times) * steps / len(run.data.train))
