"""One rule per stage of dvc.yaml. Snakemake schedules them; each one runs through DVC."""

import os
import sys
from pathlib import Path

sys.path.insert(0, os.getcwd())

from paddleline.errors import exit_on_user_error
from paddleline.threads import available_cpus
from workflow.plan import dvc_command, plan

with exit_on_user_error():
    JOBS = plan(config, refresh=workflow.is_main_process)

# `--cores 8` on a smaller machine must not start eight cores' worth of jobs.
if not workflow.remote_exec and workflow.local_exec:
    workflow.register_resource("cpu_slots", available_cpus())


rule all:
    input:
        [job.stamp for job in JOBS],
        [report(path, category="Results") for job in JOBS for path in job.finished_metrics],


for job in JOBS:

    rule:
        name:
            job.rule
        input:
            job.upstream
        output:
            touch(job.stamp)
        threads: lambda wildcards, job=job: job.cpus
        resources:
            cpu_slots=lambda wildcards, job=job: job.cpus,
        params:
            command=dvc_command(job.stage),
        message:
            job.stage
        shell:
            "{params.command}"
