"""DVC's stages as Snakemake jobs.

A job's only output is a stamp file, present when DVC finds the stage and all before it up to date.
So Snakemake never deletes or judges a result, and both engines agree on what is left to do.
"""

import os
import re
import shlex
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import networkx
from dvc.exceptions import DvcException
from dvc.repo import Repo

from paddleline.errors import UserError
from paddleline.workspace.board import LOGS, file_stem, log_file
from paddleline.workspace.code import require_current
from paddleline.workspace.leftovers import keep_edited_table, set_aside_leftovers
from paddleline.workspace.locks import claim
from paddleline.workspace.migration import require_migrated
from paddleline.workspace.params import load_params
from paddleline.workspace.stage_log import WATCHED, is_verbose
from paddleline.workspace.torn import set_aside_torn_files
from workflow.resources import Needs

STAMPS = Path(".snakemake/stamps")


@dataclass(frozen=True)
class Job:
    stage: str
    upstream: list[str]  # stamps
    needs: Needs
    shown: list[str]  # its finished outputs that belong in `snakemake --report`
    last_words: Path | None  # its output to print at the end of a run

    @property
    def rule(self) -> str:
        return re.sub(r"[^\w-]", "_", self.stage)

    @property
    def stamp(self) -> str:
        return _stamp(self.stage)


def plan(config: Mapping[str, Any], refresh: bool) -> list[Job]:
    """With `refresh`, also set the stamps. A cluster's workers must leave them alone."""
    if config:
        raise UserError(
            "DVC cannot see --config, so results would be filed under the wrong params. "
            "Edit params.yaml, or use `dvc exp run -S KEY=VALUE`."
        )
    if refresh and not claim("snakemake"):
        raise UserError("Another Snakemake is running in this workspace. Let it end, or stop it.")
    require_current(Path.cwd())
    require_migrated(Path("params.yaml"))
    params = load_params(Path("params.yaml"))
    if refresh:
        LOGS.mkdir(parents=True, exist_ok=True)
        set_aside_leftovers(params)
    try:
        try:
            return _jobs(params, refresh)
        except DvcException:
            if not (refresh and set_aside_torn_files()):
                raise
            return _jobs(params, refresh)
    except DvcException as error:
        raise UserError(f"{error}\n`paddleline doctor` may know the remedy.") from None


def dvc_command(stage: str, variables: Mapping[str, object]) -> str:
    # Stages call `python`, which must be this environment's even if that is not activated.
    path = shlex.quote(str(Path(sys.executable).parent))
    repro = f"dvc --wait-for-lock repro --single-item {shlex.quote(stage)}"
    redirection = "" if is_verbose() else f" > {log_file(stage)} 2>&1"
    settings = [f"{name}={shlex.quote(str(value))}" for name, value in variables.items()]
    return " ".join([f'PATH={path}:"$PATH"', f"{WATCHED}=1", *settings, repro + redirection])


def _stamp(stage: str) -> str:
    return str(STAMPS / file_stem(stage))


def _jobs(params: Mapping[str, Any], refresh: bool) -> list[Job]:
    with Repo() as repo:
        graph = repo.index.graph  # an edge runs from a stage to one that it depends on
        if refresh:
            status = repo.status()
            _set_stamps(graph, changed=set(status))
            for output in _modified_outputs(status):
                keep_edited_table(output)
        jobs = []
        for generation in networkx.topological_generations(graph.reverse()):
            peers = max(1, sum("gpus" in (stage.meta or {}) for stage in generation))
            for stage in generation:
                jobs.append(_job(stage, graph, Needs.of(stage.meta or {}, params, peers)))
        return jobs


def _modified_outputs(status: Mapping[str, list[Any]]) -> Iterator[Path]:
    for change in chain.from_iterable(status.values()):
        outputs = change.get("changed outs", {}) if isinstance(change, dict) else {}
        yield from (Path(path) for path, state in outputs.items() if state == "modified")


def _set_stamps(graph: Any, changed: set[str]) -> None:
    STAMPS.mkdir(parents=True, exist_ok=True)
    for stage in graph:
        stamp = Path(_stamp(stage.addressing))
        if any(s.addressing in changed for s in (stage, *networkx.descendants(graph, stage))):
            stamp.unlink(missing_ok=True)
        else:
            stamp.touch()
            os.utime(stamp, (0, 0))  # all alike, so that none looks newer than another


def _job(stage: Any, graph: Any, needs: Needs) -> Job:
    meta = stage.meta or {}
    finished = Path(_stamp(stage.addressing)).exists()
    return Job(
        stage=stage.addressing,
        upstream=sorted(_stamp(before.addressing) for before in graph.successors(stage)),
        needs=needs,
        shown=meta.get("shown", []) if finished else [],
        last_words=Path(meta["prints"]) if "prints" in meta else None,
    )
