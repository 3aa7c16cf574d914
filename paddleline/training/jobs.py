"""A run handed to worker processes, as a folder that every host can see.

The process that made a job holds a lock on it. However that process ends, the lock is freed, and
the workers stop.
"""

import errno
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from filelock import FileLock, lock_descriptor
from pydantic import BaseModel, Field, SerializeAsAny, ValidationInfo, field_validator

from paddleline.config.tasks import DEFAULT_TASK
from paddleline.training.params import BaseFitParams, fit_params_class

JOBS = Path(".paddleline/jobs")
ALLOCATION = "PADDLELINE_ALLOCATION"  # set within a Slurm job, to a name that its hosts share
SPEC_FILE = "job.json"
EVENTS_FILE = "events.jsonl"
ERROR_FILE = "error.txt"
LOCK_FILE = "lock"
_PROBE_LOCK_FILE = "probe.lock"
_POLL_SECONDS = 0.2
WORKER_DIED = (
    "A training process died, perhaps for lack of memory. "
    "Run again to carry on from the last checkpoint."
)


class JobSpec(BaseModel):
    task: str = DEFAULT_TASK
    params: SerializeAsAny[BaseFitParams]
    cache: Path
    hints: Path | None = None
    held_out: int | None = None  # a fold of cross-validation
    checkpoint: Path | None
    processes: int  # on each host
    master: str  # address:port of the first host's launcher
    allocation: str | None = Field(default_factory=lambda: os.environ.get(ALLOCATION))

    @field_validator("params", mode="before")
    @classmethod
    def _as_the_tasks(cls, params: Any, info: ValidationInfo) -> BaseFitParams:
        return fit_params_class(info.data["task"]).model_validate(params)


@contextmanager
def new_job() -> Iterator[Path]:
    """Make a job's folder and hold its lock. Remove the folder afterwards."""
    for spec in JOBS.glob(f"*/{SPEC_FILE}"):
        if not is_alive(spec.parent):  # left by a killed run
            shutil.rmtree(spec.parent, ignore_errors=True)
    JOBS.mkdir(parents=True, exist_ok=True)
    job = Path(mkdtemp(dir=JOBS)).resolve()
    try:
        with FileLock(job / LOCK_FILE, fallback_to_soft=False):  # a soft lock outlives a kill
            (job / _PROBE_LOCK_FILE).touch()
            (job / EVENTS_FILE).touch()
            yield job
    finally:
        shutil.rmtree(job, ignore_errors=True)


def publish(spec: JobSpec, job: Path) -> None:
    """Write the spec atomically. Other hosts may join once it exists."""
    (job / "draft").write_text(spec.model_dump_json(), encoding="utf-8")
    (job / "draft").replace(job / SPEC_FILE)


def read_spec(job: Path) -> JobSpec:
    return JobSpec.model_validate_json((job / SPEC_FILE).read_bytes())


def is_alive(job: Path, wait: bool = False) -> bool:
    """Return whether a job is running. With `wait`, block until it has ended."""
    while _is_locked(job):
        if not wait:
            return True
        time.sleep(_POLL_SECONDS)
    return False


def _is_locked(job: Path) -> bool:
    # We lock open files, because `FileLock` would make an ended job's folder again.
    try:
        with (job / _PROBE_LOCK_FILE).open("r+") as probe, (job / LOCK_FILE).open("r+") as lock:
            lock_descriptor(probe.fileno())  # one at a time, or a probe could pass for the owner
            return not lock_descriptor(lock.fileno(), blocking=False)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ESTALE):  # removed, perhaps by another host
            return False
        raise


def claim_host() -> tuple[Path, int] | None:
    """Take a free place in a running job. Return the job, and this host's number in it."""
    for spec in JOBS.glob(f"*/{SPEC_FILE}"):
        job = spec.parent.resolve()
        if not is_alive(job):
            continue
        with suppress(FileNotFoundError):  # it has just ended
            wanted = read_spec(job)
            is_ours = wanted.allocation == os.environ.get(ALLOCATION)
            for host in range(1, wanted.params.hosts if is_ours else 1):
                with suppress(FileExistsError):  # another host has this number
                    (job / f"host{host}").mkdir()
                    return job, host
    return None


def report_failure(job: Path, message: str) -> None:
    """Record the job's first failure. Later ones only follow from the loss of a peer."""
    with suppress(OSError):
        draft = Path(mkdtemp(dir=job), ERROR_FILE)
        draft.write_text(message, encoding="utf-8")
        (job / ERROR_FILE).hardlink_to(draft)  # atomic, and fails if there is one already
