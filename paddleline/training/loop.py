"""The training loop, as each process runs it. It leaves the model at its best epoch on val."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
from paddle import nn

from paddleline.config.fit import FitParams
from paddleline.config.preprocess import Preprocessing
from paddleline.data.cache import Cache, PackedSplit
from paddleline.data.loader import TrainingLoader
from paddleline.errors import UserError
from paddleline.kernels.accelerate import accelerated
from paddleline.models.classifier import Classifier, Weights, assign
from paddleline.tasks.registry import TASKS
from paddleline.tasks.task import NO_LABEL, Floats
from paddleline.threads import thread_limit
from paddleline.training.checkpoints import Checkpoint, Epoch, read_checkpoint, write_checkpoint
from paddleline.training.hints import solved_projection
from paddleline.training.layers import frozen, recomputed
from paddleline.training.mimicry import Mimicry
from paddleline.training.objective import Objective
from paddleline.training.schedules import image_size, rate_share
from paddleline.training.step import TrainingStep
from paddleline.training.team import ALONE, Team

EVALUATION_BATCH = 64
_BEST = "best/"


@dataclass(frozen=True)
class Run:
    model: Classifier
    data: Cache
    params: FitParams
    teacher: Classifier | None = None
    checkpoint: Path | None = None


@dataclass(frozen=True)
class Resumed:
    history: list[Epoch]


Event = Resumed | Epoch | None  # None: a step is done


def train(run: Run, team: Team = ALONE) -> Generator[Event, None, None]:
    with ExitStack() as changes:
        for model in filter(None, (run.model, run.teacher)):
            changes.enter_context(accelerated(model, run.params.kernels))
        if run.params.recompute:
            changes.enter_context(recomputed(run.model))
        yield from _Loop(run, team, changes).epochs()


def predict(model: Classifier, split: PackedSplit, team: Team = ALONE) -> Floats:
    """The outputs for every image, each computed by exactly one process."""
    own = range(team.rank, len(split), team.size)
    outputs = np.zeros((len(split), model.probe().shape[1]), np.float32)
    batches = split.evaluation_batches(model.info.preprocessing, EVALUATION_BATCH, own)
    if own:
        outputs[own] = np.concatenate([model.infer(images) for images in batches])
    return team.total(outputs)


def best_epoch(history: list[Epoch]) -> Epoch | None:
    """A tie goes to the later epoch, which is better settled."""
    measured = [epoch for epoch in history if epoch.val is not None]
    return max(measured, key=lambda epoch: (epoch.val, epoch.number), default=None)


def _loader_rules(run: Run) -> Preprocessing:
    """The teacher may want more pixels than a student that pruning has shrunk."""
    own = run.model.info.preprocessing
    wants_more = run.teacher and run.teacher.info.preprocessing.size > own.size
    return run.data.info.preprocessing if wants_more else own


def _mimicry(run: Run) -> Mimicry | None:
    if not run.teacher or "mimicry" not in run.params.losses.terms:
        return None
    if run.params.start_size < 1:
        raise UserError("train.losses.mimicry needs a train.start_size of 1.")
    rules = run.model.info.preprocessing
    (images,) = run.data.train.sample_views(rules, EVALUATION_BATCH, EVALUATION_BATCH)
    return Mimicry(run.model, run.teacher, images)


def _projection(run: Run) -> nn.Linear | None:
    images = run.data.train
    if images.hints is None or not run.params.hint_weight:
        return None
    return solved_projection(run.model, images, images.hints, run.params.kernels)


class _Loop:
    def __init__(self, run: Run, team: Team, changes: ExitStack) -> None:
        self.run, self.team = run, team
        model, params, labels = run.model, run.params, run.data.train.labels
        self.task, classes = TASKS[model.info.task], len(model.info.classes)
        self.loader = TrainingLoader(
            run.data.train,
            _loader_rules(run),
            params,
            partial(self.task.targets, classes=classes),
            thread_limit(),
            (team.rank, team.size),
        )
        self.start_training = changes.enter_context(frozen(model, params.freeze))
        counts = np.bincount(labels[labels != NO_LABEL], minlength=classes)
        objective = Objective(model, params, counts, run.teacher, _mimicry(run), _projection(run))
        self.learn = TrainingStep(model, objective, params, team)
        self.history: list[Epoch] = []
        self.best: Weights = {}

    def epochs(self) -> Iterator[Event]:
        params, steps = self.run.params, len(self.loader)
        batch_size = min(params.batch_size, len(self.run.data.train))
        if self._resume():
            yield Resumed(self.history[:])
        while (number := len(self.history) + 1) <= params.epochs and not self._has_stalled():
            self.start_training()
            losses = []
            rules = self.loader.rules
            sized = replace(
                self.loader, rules=rules.at_size(image_size(params, rules.size, number))
            )
            for step, (images, targets) in enumerate(sized.epoch(number), (number - 1) * steps):
                lr = params.lr * rate_share(params, step, steps)
                losses.append(self.learn(images, targets, lr, step, batch_size))
                yield None
            self._close_epoch(number, fmean(losses), lr)
            if number % params.save_every == 0 and number < params.epochs:
                self._save()
            yield self.history[-1]
        self.run.model.set_weights(self.best)

    def _close_epoch(self, number: int, loss: float, lr: float) -> None:
        model, params, val = self.run.model, self.run.params, self.run.data.val
        self.learn.share_statistics()
        with self.learn.averaged():
            score = None
            if number % params.evaluate_every == 0 or number == params.epochs:
                score = self.task.measure(predict(model, val, self.team), val.labels)
            self.history.append(epoch := Epoch(number=number, loss=loss, lr=lr, val=score))
            if epoch is best_epoch(self.history):
                self.best = model.weights()

    def _has_stalled(self) -> bool:
        scores = [epoch.val for epoch in self.history if epoch.val is not None]
        patience = self.run.params.patience
        return bool(patience and scores and len(scores) - 1 - np.argmax(scores) >= patience)

    def _save(self) -> None:
        if self.run.checkpoint and self.team.rank == 0:
            tensors = {key: tensor.numpy() for key, tensor in self.learn.state().items()}
            tensors |= {_BEST + key: values for key, values in self.best.items()}
            write_checkpoint(Checkpoint(self.history, tensors), self.run.checkpoint)

    def _resume(self) -> bool:
        if not self.run.checkpoint or not (stored := read_checkpoint(self.run.checkpoint)):
            return False
        self.history = stored.history
        tensors = stored.tensors
        self.best = {k[len(_BEST) :]: tensors.pop(k) for k in list(tensors) if k.startswith(_BEST)}
        assign(self.learn.state(), tensors)
        return True
