"""A run handed to worker processes, as a folder that every host can see.

The process that made a job holds a lock on it. However that process ends, the lock is freed, and
the workers stop.
"""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from pydantic import BaseModel, SerializeAsAny, ValidationInfo, field_validator

from paddleline.config.tasks import DEFAULT_TASK
from paddleline.training.params import BaseFitParams, fit_params_class

JOBS = Path(".paddleline/jobs")
SPEC_FILE, EVENTS_FILE, ERROR_FILE, LOCK_FILE = "job.json", "events.jsonl", "error.txt", "lock"
WORKER_DIED = (
    "A training process died, perhaps for lack of memory. "
    "Run again to carry on from the last checkpoint."
)


class JobSpec(BaseModel):
    task: str = DEFAULT_TASK
    params: SerializeAsAny[BaseFitParams]
    cache: Path
    hints: Path | None = None
    checkpoint: Path | None
    processes: int  # on each host
    master: str  # address:port of the first host's launcher

    @field_validator("params", mode="before")
    @classmethod
    def _as_the_tasks(cls, params: Any, info: ValidationInfo) -> BaseFitParams:
        return fit_params_class(info.data["task"]).model_validate(params)


@contextmanager
def new_job() -> Iterator[Path]:
    for spec in JOBS.glob(f"*/{SPEC_FILE}"):
        if not is_alive(spec.parent):  # left by a killed run
            shutil.rmtree(spec.parent, ignore_errors=True)
    JOBS.mkdir(parents=True, exist_ok=True)
    job = Path(mkdtemp(dir=JOBS)).resolve()
    try:
        with (job / LOCK_FILE).open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            (job / EVENTS_FILE).touch()
            yield job
    finally:
        shutil.rmtree(job, ignore_errors=True)


def publish(spec: JobSpec, job: Path) -> None:
    """Other hosts may join from now on."""
    (job / "draft").write_text(spec.model_dump_json(), encoding="utf-8")
    (job / "draft").replace(job / SPEC_FILE)


def read_spec(job: Path) -> JobSpec:
    return JobSpec.model_validate_json((job / SPEC_FILE).read_bytes())


def is_alive(job: Path, wait: bool = False) -> bool:
    """With `wait`, it returns only once the answer is no."""
    try:
        with (job / LOCK_FILE).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def claim_host() -> tuple[Path, int] | None:
    """A running job that lacks a host, and this host's number in it."""
    for job in (spec.parent.resolve() for spec in JOBS.glob(f"*/{SPEC_FILE}")):
        with suppress(FileNotFoundError):  # it has just ended
            for host in range(1, read_spec(job).params.hosts) if is_alive(job) else ():
                with suppress(FileExistsError):
                    (job / f"host{host}").mkdir()
                    return job, host
    return None


def report_failure(job: Path, message: str) -> None:
    """Only the first counts: the other workers then fail because their peer is gone."""
    with suppress(OSError):
        (draft := Path(mkdtemp(dir=job), ERROR_FILE)).write_text(message, encoding="utf-8")
        (job / ERROR_FILE).hardlink_to(draft)
