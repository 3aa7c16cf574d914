"""One rule per stage of dvc.yaml. Snakemake schedules them; each one runs through DVC."""

from paddleline.errors import exit_on_user_error
from paddleline.threads import available_cpus
from workflow.display import Display
from workflow.plan import dvc_command, plan

with exit_on_user_error():
    JOBS = plan(config, refresh=workflow.is_main_process)

DISPLAY = Display(
    JOBS, lambda: workflow.is_main_process and workflow.executor_plugin and not workflow.dryrun
)


onsuccess:
    DISPLAY.conclude()


onerror:
    DISPLAY.abandon()


# `--cores 8` on a smaller machine must not start eight cores' worth of jobs.
LOCAL = not workflow.remote_exec and workflow.local_exec
if LOCAL:
    workflow.register_resource("cpu_slots", available_cpus())


for job in JOBS:

    rule:
        name:
            job.rule
        input:
            job.upstream
        output:
            touch(job.stamp)
        threads: lambda wildcards, job=job: job.local_cpus if LOCAL else job.cpus
        resources:
            cpu_slots=lambda wildcards, job=job: job.local_cpus,
            gpu=lambda wildcards, job=job: 0 if LOCAL else job.gpus,
            slurm_extra=lambda wildcards, job=job: "--exclusive" if job.alone and not LOCAL else "",
        params:
            command=dvc_command(job.stage),
        message:
            job.stage
        shell:
            "{params.command}"
