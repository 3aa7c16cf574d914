"""Fits a model on however many devices the params ask for, and reports on it."""

from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from paddleline.console import console, headline, progress
from paddleline.data.cache import Cache
from paddleline.data.samplers import steps_per_epoch
from paddleline.errors import UserError
from paddleline.models.metric import metric_of
from paddleline.models.model import Model
from paddleline.training.checkpoints import Epoch, checkpoint_name
from paddleline.training.devices import processes_per_host
from paddleline.training.launch import train_in_workers
from paddleline.training.loop import Resumed, Run, train
from paddleline.training.params import BaseFitParams

Callback = Callable[[Epoch], None]


def fit(
    model: Model,
    data: Cache,
    params: BaseFitParams,
    callbacks: Iterable[Callback] = (),
    teacher: Model | None = None,
    checkpoints: Path | None = None,
) -> None:
    """Leave the model at its best epoch on val.

    With a folder for `checkpoints`, a call that was cut short carries on when it is made again.
    Callbacks run in the calling process and see every epoch, those before a resume too.
    """
    if not params.epochs:
        return
    processes = params.hosts * processes_per_host(params)
    _require_enough_samples(data, params.batch_size, processes)
    file = None
    if checkpoints:
        file = checkpoints / checkpoint_name(params, data, processes, model, teacher)
    _follow(Run(model, data, params, teacher, file), processes, list(callbacks))


def _follow(run: Run, processes: int, callbacks: list[Callback]) -> None:
    epochs = run.params.epochs
    metric = metric_of(run.model.info.task)
    steps = steps_per_epoch(len(run.data.train), run.params.batch_size)
    events = train(run) if processes == 1 else train_in_workers(run)
    fold = run.data.held_out
    title = "training" if fold is None else f"training for fold {fold + 1}"
    with closing(events), progress(title, epochs * steps) as advance:
        for event in events:
            finished = []
            if isinstance(event, Resumed):
                finished = event.history
                console.print(f"resuming after epoch {len(finished)}")
                advance(skipped=len(finished) * steps)
            elif event:
                finished = [event]
                line = f"epoch {event.number}/{epochs}: loss {event.loss:.3f}"
                if event.val is not None:
                    line += f", val {metric.name} {metric.unit.text(event.val)}"
                headline(line)
            else:
                advance()
            for epoch in finished:
                for callback in callbacks:
                    callback(epoch)


def _require_enough_samples(data: Cache, batch_size: int, processes: int) -> None:
    noun = data.info.preprocessing.noun
    if not len(data.train):
        raise UserError(f"There are no training {noun}s. To score a model, set train.epochs to 0.")
    batch = min(len(data.train), batch_size)
    if batch < processes:
        raise UserError(f"A batch of {batch} {noun}s cannot be split over {processes} processes.")
