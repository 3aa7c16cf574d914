"""What a stage gets of this machine, or asks of Slurm."""

import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from paddleline.threads import available_cpus
from paddleline.workspace.placement import (
    DEVICES,
    SRUN,
    THREADS,
    VISIBLE,
    accelerator_kind,
    visible_devices,
)

LEAST_THREADS = 4  # for a stage that shares the machine: it keeps them after its peers have ended
USUAL_CLUSTER_THREADS = 16
# Snakemake's resources, under the names that its Slurm plugin gives them.
_SRUN_OPTIONS = {
    "runtime": "time",
    "slurm_partition": "partition",
    "slurm_account": "account",
    "slurm_qos": "qos",
    "constraint": "constraint",
    "mem_mb_per_cpu": "mem-per-cpu",
}


@dataclass(frozen=True)
class Needs:
    cpus: int  # the most that it can use
    gpus: int | None  # on each host; None: as many as it can get
    hosts: int
    alone: bool
    brief: bool
    kind: str | None  # of the accelerators
    peers: int  # the large stages at its depth in the graph, itself too
    trainers: int  # those of them that train, and so share out the devices
    place: int  # among the trainers
    stages: int  # of a pipeline, whose devices come together

    @classmethod
    def of(
        cls,
        meta: Mapping[str, Any],
        params: Mapping[str, Any],
        peers: int,
        trainers: int = 1,
        place: int = 0,
    ) -> "Needs":
        train = params["train"]
        processes = None if train.processes == "auto" else train.processes
        use = meta.get("gpus", "none")
        gpus = {"none": 0, "one": 1, "train": processes, "scaling": params["scaling"].devices}[use]
        kind = accelerator_kind(train.device)
        return cls(
            cpus=meta.get("cpus", 1),
            gpus=gpus if kind else 0,
            hosts=train.hosts if use == "train" else 1,
            alone=meta.get("alone", False),
            brief=meta.get("brief", False),
            kind=kind,
            peers=peers,
            trainers=trainers,
            place=place,
            stages=train.pipeline_stages,
        )

    def local_cpus(self, cores: int) -> int:
        """`cores` is Snakemake's `--cores`, which also bounds how many stages run at once."""
        if self.alone:
            return available_cpus()
        share = max(LEAST_THREADS, available_cpus() // min(self.peers, cores))
        return min(self.cpus, share, available_cpus())

    def local_gpus(self, cores: int) -> int:
        if self.gpus == 0:
            return 0
        present = len(visible_devices(self.kind))
        at_once = 1 if self.alone else min(self.trainers, cores)
        each, spare = divmod(present // self.stages, at_once)
        share = self.stages * max(1, each + (self.place < spare))
        return min(self.gpus or share, present)

    def local_variables(self, cores: int) -> dict[str, object]:
        visible = f"{self.kind}:{','.join(visible_devices(self.kind))}"
        count = self.local_gpus(cores)
        return {THREADS: self.local_cpus(cores)} | (
            {DEVICES: count, VISIBLE: visible} if count else {}
        )

    def cluster_variables(self, resources: Any, most_threads: int | None) -> dict[str, object]:
        """`resources` are the rule's, with the profile's defaults and any `--set-resources`."""
        if self.brief:
            return {}
        options = {flag: resources.get(key) for key, flag in _SRUN_OPTIONS.items()}
        most = min(most_threads or USUAL_CLUSTER_THREADS, _largest_node(options["partition"]))
        threads = resources.get("cpus_per_task") or min(self.cpus, most)
        options |= {"nodes": self.hosts, "ntasks-per-node": 1, "cpus-per-task": threads}
        if resources.get("gpu"):
            parts = ["gpu", resources.get("gpu_model"), resources.get("gpu")]
            options["gres"] = ":".join(str(part) for part in parts if part)
        words = [f"--{flag}={value}" for flag, value in options.items() if value]
        words += ["--exclusive"] * self.alone + shlex.split(resources.get("slurm_extra") or "")
        return {SRUN: shlex.join(words), THREADS: threads}


@cache
def _largest_node(partition: str | None) -> int:
    """Slurm refuses a job that asks for more cores than a node has."""
    command = ["sinfo", "--noheader", "--Node", "--format=%c"]
    command += [f"--partition={partition}"] if partition else []
    cores = subprocess.run(command, capture_output=True, text=True).stdout.split()
    return max(map(int, cores), default=USUAL_CLUSTER_THREADS)
