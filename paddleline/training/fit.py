"""Fits a model on however many devices the params ask for, and reports on it."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from paddleline.console import console, headline, progress, warn
from paddleline.data.cache import Cache
from paddleline.data.samplers import steps_per_epoch
from paddleline.errors import UserError
from paddleline.models.metric import metric_of
from paddleline.models.model import Model
from paddleline.training.checkpoints import Epoch, checkpoint_name
from paddleline.training.devices import device_count, device_kind, processes_per_host
from paddleline.training.launch import train_in_workers
from paddleline.training.loop import Event, Resumed, Run, train
from paddleline.training.params import BaseFitParams
from paddleline.training.pipeline import transformer_of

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
    run = Run(model, data, params, teacher)
    processes = _processes(run)
    _check(run, processes)
    _say_how_devices_are_used(run, processes)
    if checkpoints:
        name = checkpoint_name(params, data, processes, model, teacher)
        run = replace(run, checkpoint=checkpoints / name)
    history: list[Epoch] = []
    _follow(run, [*callbacks, history.append])
    model.history = [epoch.model_dump() for epoch in history]


def training_events(run: Run) -> Generator[Event, None, None]:
    return train(run) if _processes(run) == 1 else train_in_workers(run)


def _processes(run: Run) -> int:
    return run.params.hosts * processes_per_host(run.params, len(run.data.train))


def _follow(run: Run, callbacks: list[Callback]) -> None:
    epochs = run.params.epochs
    metric = metric_of(run.model.info.task)
    steps = steps_per_epoch(len(run.data.train), run.params.batch_size)
    events = training_events(run)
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


def _check(run: Run, processes: int) -> None:
    noun, stages = run.data.info.preprocessing.noun, run.params.pipeline_stages
    if not len(run.data.train):
        raise UserError(f"There are no training {noun}s. To score a model, set train.epochs to 0.")
    batch = min(len(run.data.train), run.params.batch_size)
    if batch < processes // stages:
        raise UserError(f"A batch of {batch} {noun}s cannot be split over {processes} processes.")
    if stages > 1:
        transformer_of(run.model, stages)
        if run.has_larger_teacher:
            raise UserError("With train.pipeline_stages, a teacher must take the model's own size.")


def _say_how_devices_are_used(run: Run, processes: int) -> None:
    params = run.params
    devices, kind = params.hosts * device_count(params.device), device_kind(params.device)
    if not devices:
        return
    batch, stages = min(len(run.data.train), params.batch_size), params.pipeline_stages
    taker = "each" if stages == 1 else f"each pipeline of {stages}"
    console.print(
        f"Training on {processes} of {devices} {kind} devices: "
        f"{taker} takes {batch * stages / processes:.3g} of a batch of {batch}."
    )
    if processes <= devices - stages and params.processes == "auto" and batch == params.batch_size:
        warn(
            f"{devices - processes} devices are idle, as a batch of {batch} is too small to share. "
            "Raise train.batch_size, or add it to train.adapt."
        )
