"""Asks DVC for its stages, and which of them are stale."""

import os
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import networkx
from dvc.exceptions import DvcException
from dvc.repo import Repo

from paddleline.errors import UserError
from paddleline.workspace import derived
from paddleline.workspace.leftovers import keep_edited_table, set_aside_leftovers
from paddleline.workspace.migration import require_migrated
from paddleline.workspace.params import load_params
from paddleline.workspace.torn import set_aside_torn_files
from workflow.jobs import STAMPS, Job, stamp_of
from workflow.resources import Needs


def read_jobs(refresh: bool, before_status: Callable[[list[Job]], None]) -> list[Job]:
    """With `refresh`, also set the stamps, after a call of `before_status`."""
    require_migrated(Path("params.yaml"))
    params = load_params(Path("params.yaml"))
    if refresh:
        set_aside_leftovers(params)
    try:
        try:
            return _jobs(params, refresh, before_status)
        except DvcException:
            if not (refresh and set_aside_torn_files()):
                raise
            return _jobs(params, refresh, before_status)
    except DvcException as error:
        raise UserError(f"{error}\n`paddleline doctor` may know the remedy.") from None


def _jobs(
    params: Mapping[str, Any], refresh: bool, before_status: Callable[[list[Job]], None]
) -> list[Job]:
    with Repo() as repo:
        graph = repo.index.graph.copy()  # an edge runs from a stage to one that it depends on
        # That stage is done here, so that a dry run can say which others an edit affects.
        graph.remove_nodes_from([own for own in graph if own.addressing == derived.STAGE])
        jobs = []
        for generation in networkx.topological_generations(graph.reverse()):
            # Base's training comes first, as it gets any device that is left over.
            stages = sorted(generation, key=lambda own: (own.addressing != "train", own.addressing))
            uses = [(stage.meta or {}).get("gpus") for stage in stages]
            peers, trainers = max(1, sum(map(bool, uses))), max(1, uses.count("train"))
            for number, stage in enumerate(stages):
                place = uses[:number].count("train")
                needs = Needs.of(stage.meta or {}, params, peers, trainers, place)
                jobs.append(_job(stage, graph, needs))
        if refresh:
            before_status(jobs)
            derived.refresh()
            status = repo.status()
            if status.get(derived.STAGE) != ["always changed"]:  # its outputs have too
                repo.commit(derived.STAGE, force=True)
            _set_stamps(graph, changed=set(status))
            for output in _modified_outputs(status):
                keep_edited_table(output)
        return jobs


def _modified_outputs(status: Mapping[str, list[Any]]) -> Iterator[Path]:
    for change in chain.from_iterable(status.values()):
        outputs = change.get("changed outs", {}) if isinstance(change, dict) else {}
        yield from (Path(path) for path, state in outputs.items() if state == "modified")


def _set_stamps(graph: Any, changed: set[str]) -> None:
    STAMPS.mkdir(parents=True, exist_ok=True)
    for stage in graph:
        stamp = Path(stamp_of(stage.addressing))
        if any(s.addressing in changed for s in (stage, *networkx.descendants(graph, stage))):
            stamp.unlink(missing_ok=True)
        else:
            stamp.touch()
            os.utime(stamp, (0, 0))  # all alike, so that none looks newer than another


def _job(stage: Any, graph: Any, needs: Needs) -> Job:
    meta = stage.meta or {}
    return Job(
        stage=stage.addressing,
        upstream=sorted(stamp_of(before.addressing) for before in graph.successors(stage)),
        needs=needs,
        inputs=[os.path.relpath(dependency.fs_path) for dependency in stage.deps],
        outputs=[os.path.relpath(output.fs_path) for output in stage.outs],
        reported=list(meta.get("shown", [])),
        last_words=meta.get("prints"),
    )
