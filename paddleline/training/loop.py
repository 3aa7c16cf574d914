"""The training loop, as each process runs it. It leaves the model at its best epoch on val."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paddleline.data.cache import BaseSplit, Cache
from paddleline.data.loader import Loader
from paddleline.data.tensors import take
from paddleline.errors import UserError
from paddleline.kernels.accelerate import accelerated
from paddleline.models.metric import Unit, metric_of, split_records
from paddleline.models.model import Model, Weights, assign
from paddleline.threads import thread_limit
from paddleline.training.checkpoints import Checkpoint, Epoch, read_checkpoint, write_checkpoint
from paddleline.training.layers import frozen, recomputed
from paddleline.training.optimizers import rate_share
from paddleline.training.params import BaseFitParams
from paddleline.training.part import model_part
from paddleline.training.pipeline import PipelineStage
from paddleline.training.process_group import ALONE, ProcessGroup

EVALUATION_BATCH = 64
STEPS_BETWEEN_CHECKS = 25  # of the loss, each of which waits for the device
_BEST = "best/"


@dataclass(frozen=True)
class Run:
    model: Model
    data: Cache
    params: BaseFitParams
    teacher: Model | None = None
    checkpoint: Path | None = None
    loader_threads: int | None = None  # None: all of this process's

    @property
    def has_larger_teacher(self) -> bool:
        """It may want larger inputs than a student that pruning has shrunk."""
        own = self.model.info.preprocessing.nominal_size
        return bool(self.teacher and self.teacher.info.preprocessing.nominal_size > own)


@dataclass(frozen=True)
class Resumed:
    history: list[Epoch]


class OutOfMemory(UserError):
    def __init__(self) -> None:
        super().__init__(
            "Training ran out of memory. Raise train.accumulate, set train.recompute or "
            "train.pipeline_stages, or add batch_size to train.adapt."
        )


Event = Resumed | Epoch | None  # None: a step is done


def train(
    run: Run, group: ProcessGroup = ALONE, stage: PipelineStage | None = None
) -> Generator[Event, None, None]:
    with ExitStack() as changes:
        for model in filter(None, (run.model, run.teacher)):
            changes.enter_context(accelerated(model, run.params.kernels))
        if run.params.recompute:
            changes.enter_context(recomputed(run.model))
        try:
            yield from _Loop(run, group, stage, changes).epochs()
        except MemoryError:
            raise OutOfMemory from None


def validate(model: Model, split: BaseSplit, group: ProcessGroup = ALONE) -> float:
    """The task's score, with each sample run by exactly one process."""
    rows = group.own_rows(len(split))
    # A process that has no sample must still learn the records' shapes.
    batch_size = model.info.preprocessing.affordable(EVALUATION_BATCH)
    records = split_records(model.run, split, model.info, batch_size, rows or [0])
    everyones = group.gather(take(records, slice(len(rows))), len(split))
    metric = metric_of(model.info.task)
    return metric.score(metric.settled(everyones, detailed=False))


def best_epoch(history: list[Epoch], unit: Unit) -> Epoch | None:
    """A tie goes to the later epoch, which is better settled."""
    merits = {epoch: unit.merit(epoch.val) for epoch in history if epoch.val is not None}
    return max(merits, key=lambda epoch: (merits[epoch], epoch.number), default=None)


class _Loop:
    def __init__(
        self, run: Run, group: ProcessGroup, stage: PipelineStage | None, changes: ExitStack
    ) -> None:
        self.run = run
        self.group = group
        self.is_first = group.rank == 0 and not (stage and stage.group.rank)
        self.start_training = changes.enter_context(frozen(run.model, run.params.freeze))
        part = model_part(run.model.info.task)
        self.objective = part.objective(run.model, run.params, run.data, run.teacher)
        for network in self.objective.networks():
            changes.enter_context(accelerated(network, run.params.kernels))
        self.snapshot = part.snapshot
        self.step = part.step_class(run.model, self.objective, run.params, group, stage)
        self.unit = metric_of(run.model.info.task).unit
        self.history: list[Epoch] = []
        self.best: Weights = {}

    def epochs(self) -> Iterator[Event]:
        params = self.run.params
        if self._resume():
            yield Resumed(self.history[:])
        for number in range(len(self.history) + 1, params.epochs + 1):
            if self._has_stalled():
                break
            yield from self._epoch(number)
            if number % params.save_every == 0 and number < params.epochs:
                self._save()
            yield self.history[-1]
        self.run.model.set_weights(self.best)

    def _epoch(self, number: int) -> Iterator[None]:
        params = self.run.params
        info = self.run.data.info if self.run.has_larger_teacher else self.run.model.info
        rules = params.rules_for_epoch(info.preprocessing, number)
        shard = (self.group.rank, self.group.size)
        threads = self.run.loader_threads or thread_limit()
        loader = Loader(self.run.data.train, rules, params.for_epoch(number), threads, shard)
        batch_size = min(params.batch_size, len(self.run.data.train))
        self.start_training()
        losses = []
        for step, batch in enumerate(loader.epoch(number), (number - 1) * len(loader)):
            lr = params.lr * rate_share(params, step, len(loader))
            losses.append(self.step.learn(*batch, lr, step, batch_size))
            if len(losses) % STEPS_BETWEEN_CHECKS == 0:
                self.step.mean_loss(losses[-STEPS_BETWEEN_CHECKS:], lr)
            yield None
        self._close_epoch(number, self.step.mean_loss(losses, lr), lr)

    def _close_epoch(self, number: int, loss: float, lr: float) -> None:
        params = self.run.params
        self.step.synchronize()
        with self.step.averaged(), self.objective.folded_in():
            score = picture = None
            is_last = number == params.epochs
            has_val = self.run.data.folds is None  # a fold must not choose its own best epoch
            if has_val and (number % params.evaluate_every == 0 or is_last):
                score = validate(self.run.model, self.run.data.val, self.group)
                picture = self.snapshot(self.run.model, self.run.data)
            epoch = Epoch(number=number, loss=loss, lr=lr, val=score, picture=picture)
            self.history.append(epoch)
            is_kept = params.keeps_last_epoch or (is_last and not has_val)
            if is_kept or epoch is best_epoch(self.history, self.unit):
                self.best = self.run.model.weights()

    def _has_stalled(self) -> bool:
        scores = [self.unit.merit(epoch.val) for epoch in self.history if epoch.val is not None]
        patience = self.run.params.patience
        return bool(patience and scores and len(scores) - 1 - np.argmax(scores) >= patience)

    def _save(self) -> None:
        if not self.run.checkpoint or self.group.rank:
            return
        best = {_BEST + key: values for key, values in self.best.items()}
        tensors = self.step.whole_state() | best
        if self.is_first:
            write_checkpoint(Checkpoint(self.history, tensors), self.run.checkpoint)

    def _resume(self) -> bool:
        stored = read_checkpoint(self.run.checkpoint) if self.run.checkpoint else None
        if not stored:
            return False
        self.history = stored.history
        tensors = stored.tensors
        self.best = {k[len(_BEST) :]: tensors[k] for k in tensors if k.startswith(_BEST)}
        state = self.step.state()
        assign(state, {key: tensors[key] for key in state})
        return True
