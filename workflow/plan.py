"""The jobs of a run. DVC is slow to ask, so its "all is done" stands until a file changes.

A file's change is known as DVC itself knows it: by its size, its time and its inode.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from paddleline.config.tasks import use_own_tasks
from paddleline.console import LOGS
from paddleline.errors import UserError
from paddleline.workspace import derived
from paddleline.workspace.code import require_current
from paddleline.workspace.links import walk
from paddleline.workspace.pin import warn_if_not_pinned
from paddleline.workspace.placement import claim
from workflow.jobs import Job
from workflow.resources import Needs

_FINISHED = Path(".snakemake/finished.json")
_RESULTS = "results"
_SETTINGS = ("params.yaml", "dvc.yaml", ".dvcignore", "workflow")


class Plan:
    def __init__(self, config: Mapping[str, Any], refresh: bool) -> None:
        """Only with `refresh` may it change anything in the workspace."""
        if config:
            raise UserError(
                "DVC cannot see --config, so results would be filed under the wrong params. "
                "Edit params.yaml, or use `dvc exp run -S KEY=VALUE`."
            )
        if refresh and not claim("snakemake"):
            raise UserError(
                "Another Snakemake is running in this workspace. Let it end, or stop it."
            )
        use_own_tasks(Path.cwd())
        require_current(Path.cwd())
        warn_if_not_pinned(Path.cwd())
        LOGS.mkdir(parents=True, exist_ok=True)
        self._sources: str | None = None  # their fingerprint, just before DVC looked at them
        self.jobs = _remembered_jobs()
        if not self.jobs:
            from workflow.graph import read_jobs

            self.jobs = read_jobs(refresh, before_status=self._note_sources)
            self.remember_if_finished()

    def remember_if_finished(self) -> None:
        """Unless a source has changed during the run, which DVC may not have seen."""
        is_finished = all(job.is_finished for job in self.jobs)
        if is_finished and self._sources == _fingerprint(_sources(self.jobs)):
            prints = {"sources": self._sources, "results": _fingerprint(_results(self.jobs))}
            _FINISHED.write_text(json.dumps(prints | {"jobs": list(map(asdict, self.jobs))}))

    def _note_sources(self, jobs: list[Job]) -> None:
        self._sources = _fingerprint(_sources(jobs))


def _remembered_jobs() -> list[Job]:
    # The record may be missing, or of another release.
    with suppress(OSError, ValueError, TypeError, KeyError):
        stored = json.loads(_FINISHED.read_bytes())
        jobs = [Job(**job | {"needs": Needs(**job["needs"])}) for job in stored["jobs"]]
        if (
            all(job.is_finished for job in jobs)
            and stored["results"] == _fingerprint(_results(jobs))
            and stored["sources"] == _fingerprint(_sources(jobs))
            and not derived.outdated()
        ):
            return jobs
    return []


def _sources(jobs: list[Job]) -> list[str]:
    inputs = {
        path for job in jobs for path in job.inputs if not Path(path).is_relative_to(_RESULTS)
    }
    return [*_SETTINGS, *sorted(inputs)]


def _results(jobs: list[Job]) -> list[str]:
    """A stage of a user's own may write elsewhere."""
    outputs = {path for job in jobs for path in job.outputs}
    return [
        "dvc.lock",
        _RESULTS,
        *sorted(p for p in outputs if not Path(p).is_relative_to(_RESULTS)),
    ]


def _fingerprint(paths: list[str]) -> str:
    digest = hashlib.sha256()
    for file in _files(paths):
        with suppress(OSError):
            own = os.stat(file)
            digest.update(ascii((file, own.st_size, own.st_mtime_ns, own.st_ino)).encode())
    return digest.hexdigest()


def _files(paths: list[str]) -> Iterator[str]:
    for top in paths:
        if not os.path.isdir(top):
            yield top
        for folder, folders, files in os.walk(top):
            folders[:] = sorted(name for name in folders if name != "__pycache__")
            yield from (os.path.join(folder, name) for name in sorted(files))
            links = filter(os.path.islink, (os.path.join(folder, name) for name in folders))
            yield from (file for link in links for file, _ in walk(link))
