"""One rule per stage of dvc.yaml. Snakemake schedules them; each one runs through DVC."""

from paddleline.errors import exit_on_user_error
from paddleline.threads import available_cpus
from paddleline.workspace.placement import visible_devices
from workflow.display import Display
from workflow.plan import Plan

with exit_on_user_error():
    PLAN = Plan(config, refresh=workflow.is_main_process)
JOBS = PLAN.jobs

DISPLAY = Display(
    JOBS, lambda: workflow.is_main_process and workflow.executor_plugin and not workflow.dryrun
)


onsuccess:
    DISPLAY.conclude()
    PLAN.remember_if_finished()


onerror:
    DISPLAY.abandon()


# `--cores 8` on a smaller machine must not start eight cores' worth of jobs.
workflow.register_resource("cpu_slots", available_cpus())
if DEVICES := visible_devices(JOBS[0].needs.kind):
    workflow.register_resource("gpu_slots", len(DEVICES))


def cores():
    """Commands that run nothing, such as `--report`, have no `--cores`."""
    return workflow.resource_settings.cores or 1


def here(amount):
    """Of this machine. It is a function, as the executor is not known until this file is read."""
    return lambda wildcards: amount(cores()) if workflow.local_exec else 0


def command(job, resources):
    if workflow.local_exec:
        return job.command(job.needs.local_variables(cores()))
    most_threads = workflow.resource_settings.max_threads
    return job.command(job.needs.cluster_variables(resources, most_threads))


for job in JOBS:

    rule:
        name:
            job.rule
        localrule: True  # on a cluster too: DVC stays here, and the stage submits itself
        input:
            job.upstream
        output:
            touch(job.stamp)
        resources:
            cpu_slots=here(job.needs.local_cpus),
            gpu_slots=here(job.needs.local_gpus),
            gpu=1 if job.needs.gpus is None else job.needs.gpus,  # for each of Slurm's nodes
        params:
            command=lambda wildcards, resources, job=job: command(job, resources),
        message:
            job.stage
        shell:
            "{params.command}"
