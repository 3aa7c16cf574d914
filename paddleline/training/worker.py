"""What Paddle's launcher runs once per device: `worker.py JOB`."""

import os
import sys
import traceback
from pathlib import Path
from threading import Thread

from paddle import nn
from pydantic import TypeAdapter

from paddleline.data.cache import open_cache
from paddleline.errors import UserError
from paddleline.models.storage import load_model, save_model
from paddleline.training import jobs
from paddleline.training.devices import use_device
from paddleline.training.loop import Event, Run, train
from paddleline.training.process_group import ProcessGroup

EVENT: TypeAdapter[Event] = TypeAdapter(Event)
# Folders of a job.
MODEL = "model"
TEACHER = "teacher"
RESULT = "result"


def work(job: Path) -> None:
    from paddle.distributed import fleet

    spec = jobs.read_spec(job)
    on_gpu = use_device(spec.params.device) == "gpu"
    fleet.init(is_collective=True)
    group = ProcessGroup(fleet.worker_index(), fleet.worker_num())
    model = load_model(job / MODEL)
    teacher = load_model(job / TEACHER) if (job / TEACHER).exists() else None
    if spec.params.sync_batch_norm and on_gpu:
        model.network = nn.SyncBatchNorm.convert_sync_batchnorm(model.network)

    data = open_cache(spec.cache, spec.hints)
    if spec.held_out is not None:
        data = data.without_fold(spec.held_out)
    run = Run(model, data, spec.params, teacher, spec.checkpoint)
    for event in train(run, group):
        if group.rank == 0:
            with (job / jobs.EVENTS_FILE).open("ab") as events:
                events.write(EVENT.dump_json(event) + b"\n")
    if group.rank == 0:
        save_model(model, job / RESULT)


def _exit_with_owner(job: Path) -> None:
    jobs.is_alive(job, wait=True)
    os._exit(1)


def main(job: Path) -> None:
    Thread(target=_exit_with_owner, args=(job,), daemon=True).start()
    try:
        work(job)
    except Exception as error:
        if isinstance(error, UserError):
            jobs.report_failure(job, str(error))
        else:
            jobs.report_failure(job, f"{traceback.format_exc()}\n{jobs.WORKER_DIED}")
        sys.exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
