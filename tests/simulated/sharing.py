"""`sharing.py TASK` writes how many processes each of the first training stages would start."""

import json
import os
import sys
from contextlib import chdir
from pathlib import Path

from paddleline.training.adaptation import adapted
from paddleline.training.devices import processes_per_host, use_device
from paddleline.workspace.create import create_workspace
from paddleline.workspace.params import load_params
from paddleline.workspace.trial import Trial
from workflow.graph import read_jobs

task = sys.argv[1]
trial = Trial.of(task, Path("trial"))
create_workspace(Path("work"), "trial/data", {}, "auto", git=False)
with chdir("work"):
    jobs = read_jobs(refresh=False, before_status=print)
    train = load_params(Path("params.yaml"))["train"]
processes = {}
for job in jobs:
    if job.stage == "train" or job.stage.startswith("finalist"):
        numbers = ",".join(map(str, range(job.needs.local_gpus(8))))
        os.environ.update(FLAGS_selected_sims=numbers)
        use_device(train.device)
        run = trial.new_run(**train.model_dump(include={"batch_size", "processes", "adapt"}))
        params = run.params.model_copy(update=adapted(run))
        processes[job.stage] = processes_per_host(params, len(trial.data.train))
Path("processes.json").write_text(json.dumps(processes))
