"""Where a stage runs: on its share of this machine, or as a Slurm job.

DVC, whose locks name a process of one host, never leaves the host that started the run. Only the
stage's own command does, so DVC still sees every input before the stage and every output after it.
"""

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.metadata import distributions
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from paddleline.console import LOGS, Status, console
from paddleline.errors import UserError
from paddleline.quiet import quiet_imports
from paddleline.threads import limit_threads
from paddleline.training.jobs import ALLOCATION
from paddleline.workspace.board import status_file

# The variables by which Snakemake tells a stage.
THREADS = "PADDLELINE_THREADS"
DEVICES = "PADDLELINE_DEVICES"  # how many it may take
VISIBLE = "PADDLELINE_VISIBLE"  # from which, as in gpu:0,1
SRUN = "PADDLELINE_SRUN"  # its options

MOST_SUBMISSIONS = 10
SECONDS_FOR_OUTPUTS = 60  # to show on a shared disk
_NO_FAULT_OF_ITS_OWN = ("TIMEOUT", "PREEMPTED", "NODE_FAIL")

LOCKS = Path(".paddleline/locks")
_held: list[FileLock] = []  # a lock is released when nothing refers to it


@cache
def accelerator_kind(wanted: str) -> str | None:
    """For the setting `train.device`. Where it can, it answers without Paddle's slow import."""
    if wanted != "auto":
        return None if wanted == "cpu" else wanted
    if any(distributions(name="paddlepaddle-gpu")):
        return "gpu"
    has_plug_in = os.environ.get("CUSTOM_DEVICE_ROOT") or find_spec("paddle_custom_device")
    if has_plug_in or any(distributions(name="paddlepaddle-xpu")):
        return next(iter(_paddles_accelerators()), None)
    return None


@cache
def visible_devices(kind: str | None) -> list[str]:
    if kind != "gpu":
        return [str(n) for n in range(_paddles_accelerators().get(kind, 0))] if kind else []
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        names = os.environ["CUDA_VISIBLE_DEVICES"].split(",")
        return [name for name in names if name not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    listed = subprocess.run(command, capture_output=True, text=True)
    return [] if listed.returncode else [str(n) for n in range(len(listed.stdout.split()))]


@cache
def _paddles_accelerators() -> dict[str, int]:
    """From another process, as Paddle reads its variables only once."""
    code = "import json, paddleline.training.devices as d; print(json.dumps(d.accelerators()))"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    return dict(json.loads(printed.splitlines()[-1]))


def take_own_devices() -> None:
    """Snakemake has kept enough of them free, but does not say which."""
    count = int(os.environ.get(DEVICES, 0))
    if not count:
        return
    kind, _, names = os.environ[VISIBLE].partition(":")
    own = list(islice((name for name in names.split(",") if claim(f"{kind} {name}")), count))
    if len(own) < count:
        raise UserError("A stage of an earlier run still holds a device. Let it end, or stop it.")
    # Each other vendor's driver has a variable of its own, so those are chosen through Paddle's.
    variable = "CUDA_VISIBLE_DEVICES" if kind == "gpu" else f"FLAGS_selected_{kind}s"
    os.environ[variable] = ",".join(own)


def is_for_slurm() -> bool:
    return SRUN in os.environ and ALLOCATION not in os.environ


def run_on_slurm(stage: str, command: Sequence[str], outputs: Sequence[Path]) -> None:
    """A job that is preempted or out of time is submitted again, and resumes."""
    options = [f"--job-name={stage}", "--kill-on-bad-exit", *shlex.split(os.environ[SRUN])]
    for _ in range(MOST_SUBMISSIONS):
        allocation = uuid4().hex
        Status(progress="waiting for Slurm").write(status_file(stage))
        environment = os.environ | {ALLOCATION: allocation, "SLURM_EXPORT_ENV": "ALL"}
        job = subprocess.run(
            ["srun", *options, *command], env=environment, stdin=subprocess.DEVNULL
        )
        state = _final_state(allocation) if job.returncode else "COMPLETED"
        for file in (_id_file(allocation), _end_file(allocation)):
            file.unlink(missing_ok=True)
        if state not in _NO_FAULT_OF_ITS_OWN:
            break
        console.print(f"The job ended as {state}, and is submitted again.")
    if state in ("CANCELLED", "OUT_OF_MEMORY", *_NO_FAULT_OF_ITS_OWN):
        cause = f"Slurm's job ended as {state}. Run again: training resumes from its checkpoint."
        Status(error=cause).write(status_file(stage))
        raise UserError(cause)
    if job.returncode:
        sys.exit(1)  # the stage, or srun, has given the cause
    deadline = time.monotonic() + SECONDS_FOR_OUTPUTS
    while not all(map(Path.exists, outputs)) and time.monotonic() < deadline:
        time.sleep(1)


@contextmanager
def within_slurm() -> Iterator[None]:
    """The job's first host runs the block. Any others lend themselves to its training, and exit."""
    allocation = os.environ.get(ALLOCATION)
    if not allocation:
        yield
        return
    if int(os.environ["SLURM_PROCID"]):
        limit_threads(int(os.environ[THREADS]))
        with quiet_imports():
            from paddleline.training.launch import join
        while not _end_file(allocation).exists():
            join(until=_end_file(allocation).exists)
        sys.exit()
    _id_file(allocation).write_text(os.environ["SLURM_JOB_ID"])
    try:
        yield
    finally:
        _end_file(allocation).touch()


def _id_file(allocation: str) -> Path:
    return LOGS / f"{allocation}.job"


def _end_file(allocation: str) -> Path:
    return LOGS / f"{allocation}.end"


def _final_state(allocation: str) -> str:
    """From the controller, which remembers a job for some minutes and needs no accounting."""
    state = ""
    for _ in range(SECONDS_FOR_OUTPUTS if _id_file(allocation).exists() else 0):
        job = _id_file(allocation).read_text()
        command = ["squeue", "--noheader", "--states=all", "--format=%T", f"--jobs={job}"]
        state = subprocess.run(command, capture_output=True, text=True).stdout.strip()
        if state not in ("RUNNING", "COMPLETING"):
            break
        time.sleep(1)
    return state


@cache
def claim(purpose: str) -> bool:
    """Try to take the lock for the rest of this process's life. Return whether that succeeded."""
    name = hashlib.sha256(purpose.encode()).hexdigest()[:16]
    # A soft lock is a marker file, which would outlive a killed process.
    lock = FileLock(LOCKS / name, thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    _held.append(lock)
    return True
