"""What Paddle's launcher runs once per device: `worker.py JOB`."""

import os
import sys
import traceback
from pathlib import Path
from threading import Thread

from paddle import nn
from pydantic import TypeAdapter
from safetensors.numpy import save_file

from paddleline.data.cache import open_cache
from paddleline.errors import UserError
from paddleline.models.storage import load_model
from paddleline.training import jobs
from paddleline.training.devices import can_synchronize_batch_norm, use_device, use_device_for
from paddleline.training.loop import Event, Run, train
from paddleline.training.pipeline import PipelineStage, fleet_strategy
from paddleline.training.process_group import ProcessGroup

EVENT: TypeAdapter[Event] = TypeAdapter(Event)
# In a job's folder.
MODEL = "model"
TEACHER = "teacher"
RESULT = "result.safetensors"


def work(job: Path) -> None:
    from paddle.distributed import fleet

    spec = jobs.read_spec(job)
    params = spec.params
    use_device_for(params)
    model = load_model(job / MODEL)
    teacher = load_model(job / TEACHER) if (job / TEACHER).exists() else None
    use_device(params.device)
    strategy = fleet_strategy(params.pipeline_stages, params.hosts * spec.processes)
    fleet.init(is_collective=True, strategy=strategy)
    groups = fleet.get_hybrid_communicate_group()
    group = ProcessGroup.of(groups.get_data_parallel_group())
    stage = None
    if params.pipeline_stages > 1:
        stage = PipelineStage(model, ProcessGroup.of(groups.get_pipe_parallel_group()), strategy)
    elif params.sync_batch_norm and can_synchronize_batch_norm(params.device):
        model.network = nn.SyncBatchNorm.convert_sync_batchnorm(model.network)

    data = open_cache(spec.cache, spec.hints)
    if spec.held_out is not None:
        data = data.without_fold(spec.held_out)
    run = Run(model, data, params, teacher, spec.checkpoint)
    for event in train(run, group, stage):
        if fleet.is_first_worker():
            with (job / jobs.EVENTS_FILE).open("ab") as events:
                events.write(EVENT.dump_json(event) + b"\n")
    if fleet.is_first_worker():
        save_file(model.weights(), job / RESULT)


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
