"""Fits a model on however many devices the params ask for, and reports on it."""

from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from paddleline.config.fit import FitParams
from paddleline.console import console, progress
from paddleline.data.cache import Cache
from paddleline.data.samplers import steps_per_epoch
from paddleline.errors import UserError
from paddleline.models.classifier import Classifier
from paddleline.tasks.registry import TASKS
from paddleline.training.checkpoints import Epoch, checkpoint_name
from paddleline.training.devices import processes_per_host
from paddleline.training.launch import train_in_workers
from paddleline.training.loop import Resumed, Run, train

Callback = Callable[[Epoch], None]


def fit(
    model: Classifier,
    data: Cache,
    params: FitParams,
    callbacks: Iterable[Callback] = (),
    teacher: Classifier | None = None,
    checkpoints: Path | None = None,
) -> None:
    """Leave the model at its best epoch on val.

    With a folder for `checkpoints`, a call that was cut short carries on when it is made again.
    Callbacks run in the calling process and see every epoch, those before a resume too.
    """
    if params.epochs:
        processes = params.hosts * processes_per_host(params)
        _require_enough_images(len(data.train), params.batch_size, processes)
        file = checkpoints and checkpoints / checkpoint_name(
            params, data, processes, model, teacher
        )
        _follow(Run(model, data, params, teacher, file), processes, list(callbacks))


def _follow(run: Run, processes: int, callbacks: list[Callback]) -> None:
    epochs, metric = run.params.epochs, TASKS[run.model.info.task].metric
    steps = steps_per_epoch(len(run.data.train), run.params.batch_size)
    events = train(run) if processes == 1 else train_in_workers(run)
    with closing(events), progress("training", epochs * steps) as advance:
        for event in events:
            finished = []
            if isinstance(event, Resumed):
                finished = event.history
                console.print(f"resuming after epoch {len(finished)}")
                advance(skipped=len(finished) * steps)
            elif event:
                finished = [event]
                val = "" if event.val is None else f", val {metric} {event.val:.1%}"
                console.print(f"epoch {event.number}/{epochs}: loss {event.loss:.3f}{val}")
            else:
                advance()
            for epoch in finished:
                for callback in callbacks:
                    callback(epoch)


def _require_enough_images(images: int, batch_size: int, processes: int) -> None:
    if not images:
        raise UserError("There are no training images. To score a model, set train.epochs to 0.")
    if (batch := min(images, batch_size)) < processes:
        raise UserError(f"A batch of {batch} images cannot be split over {processes} processes.")
