"""Fits a model to the train split, and leaves it at its best epoch on val."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from statistics import fmean

import numpy as np

from paddleline.config.train import FitParams
from paddleline.console import console, progress
from paddleline.data.cache import Cache, PackedSplit
from paddleline.data.loader import TrainingLoader
from paddleline.kernels.accelerate import accelerated
from paddleline.models.classifier import Classifier
from paddleline.tasks.registry import TASKS
from paddleline.threads import thread_limit
from paddleline.training.optimizers import warm_cosine
from paddleline.training.step import TrainingStep


@dataclass(frozen=True)
class Epoch:
    number: int  # from 1
    loss: float
    val: float  # the task's metric


def fit(
    model: Classifier,
    data: Cache,
    params: FitParams,
    callbacks: Iterable[Callable[[Epoch], None]] = (),
) -> None:
    task = TASKS[model.info.task]
    to_targets = partial(task.targets, classes=len(model.info.classes))
    loader = TrainingLoader(
        data.train, model.info.preprocessing, params, to_targets, thread_limit()
    )
    steps = params.epochs * len(loader)
    rates = (params.lr * warm_cosine(step, steps, params.warmup) for step in range(steps))
    learn = TrainingStep(model, params)
    best, best_weights = -1.0, {}

    with accelerated(model, params.kernels), progress("training", steps) as advance:
        for number in range(1, params.epochs + 1):
            model.train()
            losses = []
            for images, targets in loader.epoch(number):
                losses.append(learn(images, targets, next(rates)))
                advance()
            epoch = Epoch(number, fmean(losses), measure(model, data.val, params.batch_size))
            console.print(
                f"epoch {number}/{params.epochs}: loss {epoch.loss:.3f}, "
                f"val {task.metric} {epoch.val:.1%}"
            )
            for callback in callbacks:
                callback(epoch)
            if epoch.val >= best:  # a tie goes to the later epoch, which is better settled
                best, best_weights = epoch.val, model.weights()
    model.set_weights(best_weights)


def measure(model: Classifier, split: PackedSplit, batch_size: int) -> float:
    batches = split.evaluation_batches(model.info.preprocessing, batch_size)
    logits = np.concatenate([model.infer(images) for images in batches])
    return TASKS[model.info.task].measure(logits, split.labels)
