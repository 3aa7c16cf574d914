"""Runs the loop in one process per device, through Paddle's launcher, on one host or several."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from safetensors.numpy import load_file

from paddleline.console import console, warn
from paddleline.errors import UserError
from paddleline.models.storage import save_model
from paddleline.threads import thread_limit
from paddleline.training import jobs, worker
from paddleline.training.devices import (
    can_synchronize_batch_norm,
    device_numbers,
    free_cached_memory,
    processes_per_host,
)
from paddleline.training.loop import Event, Run

POLL_SECONDS = 0.1
LOOPBACK = "127.0.0.1"


def train_in_workers(run: Run) -> Generator[Event, None, None]:
    """Train as `train` does. Yield the first worker's events, then load its final weights."""
    params = run.params
    if params.sync_batch_norm and not can_synchronize_batch_norm(params.device):
        warn("This device lacks train.sync_batch_norm, so each process normalizes its own samples.")
    free_cached_memory()  # the first worker shares this process's device
    with jobs.new_job() as job:
        save_model(run.model, job / worker.MODEL)
        if run.teacher:
            save_model(run.teacher, job / worker.TEACHER)
        spec = jobs.JobSpec(
            task=run.model.info.task,
            params=params,
            cache=run.data.folder.resolve(),
            hints=run.data.hints_folder and run.data.hints_folder.resolve(),
            held_out=run.data.held_out,
            checkpoint=run.checkpoint and run.checkpoint.resolve(),
            processes=processes_per_host(params, len(run.data.train)),
            master=f"{_own_address(params.hosts)}:{_free_port()}",
        )
        jobs.publish(spec, job)
        if params.hosts > 1 and not spec.allocation:
            console.print(f"waiting for `paddleline join` on {params.hosts - 1} more host(s)")
        with _launcher(job, host=0) as launcher:
            yield from _events(job, launcher)
        run.model.set_weights(load_file(job / worker.RESULT))


def join(until: Callable[[], bool] = lambda: False) -> None:
    """Wait for a job of this workspace that lacks a host, and work on it to its end."""
    claim = jobs.claim_host()
    while claim is None:
        if until():
            return
        time.sleep(10 * POLL_SECONDS)
        claim = jobs.claim_host()
    job, host = claim
    console.print(f"training as host {host}")
    with _launcher(job, host) as launcher:
        while launcher.poll() is None and jobs.is_alive(job):
            time.sleep(POLL_SECONDS)
        if launcher.returncode:
            jobs.report_failure(job, jobs.WORKER_DIED)


def _events(job: Path, launcher: subprocess.Popen[bytes]) -> Iterator[Event]:
    """Yield events as they are written, until the launcher exits or a worker fails."""
    error = job / jobs.ERROR_FILE
    partial_line = b""
    with (job / jobs.EVENTS_FILE).open("rb") as events:
        while True:
            status = launcher.poll()
            *lines, partial_line = (partial_line + events.read()).split(b"\n")
            yield from map(worker.EVENT.validate_json, lines)
            if error.exists():
                raise UserError(error.read_text(encoding="utf-8"))
            if status:
                raise UserError(jobs.WORKER_DIED)
            if status == 0:
                return
            time.sleep(POLL_SECONDS)


@contextmanager
def _launcher(job: Path, host: int) -> Iterator[subprocess.Popen[bytes]]:
    """Start this host's workers, and stop them on leaving."""
    spec = jobs.read_spec(job)
    environment = _environment(spec)
    options = [f"--{name}={value}" for name, value in _launcher_options(spec, host).items()]
    # The launcher's logs hold every environment variable, secrets too, so they are not kept.
    with TemporaryDirectory() as logs:
        command = [sys.executable, "-m", "paddle.distributed.launch", f"--log_dir={logs}"]
        command += [*options, worker.__file__, str(job)]
        silent = subprocess.DEVNULL
        with subprocess.Popen(command, env=environment, stdout=silent, stderr=silent) as launcher:
            try:
                yield launcher
            finally:
                launcher.terminate()


def _environment(spec: jobs.JobSpec) -> dict[str, str]:
    threads = str(max(1, thread_limit() // spec.processes))
    library = str(Path(worker.__file__).parents[2])  # the one that this process runs
    environment = os.environ | {
        "OMP_NUM_THREADS": threads,
        "MKL_NUM_THREADS": threads,
        "PYTHONPATH": os.pathsep.join(filter(None, [library, os.environ.get("PYTHONPATH")])),
        "PYTHONSAFEPATH": "1",
    }
    if not device_numbers(spec.params.device):
        # The launcher wants a name for each device, and CUDA takes -1 for none.
        environment["CUDA_VISIBLE_DEVICES"] = ",".join(["-1"] * spec.processes)
        environment["PADDLE_DISTRI_BACKEND"] = "gloo"
        environment["CUSTOM_DEVICE_ROOT"] = ""  # or the launcher would take a plug-in's devices
    return environment


def _launcher_options(spec: jobs.JobSpec, host: int) -> dict[str, object]:
    options = {"nnodes": spec.params.hosts, "host": _own_address(spec.params.hosts)}
    if spec.params.hosts > 1:
        options |= {"master": spec.master, "rank": host}
    numbers = device_numbers(spec.params.device)[: spec.processes]
    if numbers:
        from paddle.distributed.launch.context.device import Device

        labels = Device.parse_device().labels  # as a variable such as CUDA_VISIBLE_DEVICES has them
        options["devices"] = ",".join(labels[number] for number in numbers)
    else:
        options["nproc_per_node"] = spec.processes
    return options


def _own_address(hosts: int) -> str:
    if hosts == 1:
        return LOOPBACK
    address = os.environ.get("POD_IP") or socket.gethostbyname(socket.gethostname())
    if address.startswith("127.") and "POD_IP" not in os.environ:
        raise UserError("Other hosts cannot reach this one by its name. Set POD_IP to its address.")
    return address


def _free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        port: int = probe.getsockname()[1]
        return port
