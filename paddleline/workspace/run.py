"""Runs the cached graph from a script or a notebook."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import paddleline
from paddleline.config.stored import read_json, write_json
from paddleline.console import LOGS, Status
from paddleline.deploy.tables import TablePredictor
from paddleline.errors import UserError
from paddleline.labels.tables.frames import frame_table, is_frame
from paddleline.outputs import OutputFolder
from paddleline.threads import available_cpus
from paddleline.workspace.code import RECORD_FILE
from paddleline.workspace.create import AUTO, create_workspace, update_workspace

_LAST_CALL = Path(".paddleline/train.json")
AnyPath = str | os.PathLike[str]

TABLE = "data/frame/table.jsonl"
_JUDGED_ROWS = 50


@dataclass(frozen=True)
class Run:
    recommended: Path | None  # a bundle, unless no variant met the goal
    report: Path
    summary: dict[str, Any] = field(repr=False)

    def load(self, **options: Any) -> TablePredictor:
        """Open the recommended bundle. The options are those of `paddleline.load`."""
        if not self.recommended:
            raise UserError(f"No variant met the goal. {self.report} says which came nearest.")
        return paddleline.load(self.recommended, **options)


def run_workspace(
    data: Any, workspace: AnyPath, recipe: AnyPath | None, settings: Mapping[str, Any]
) -> Run:
    folder = Path(workspace).expanduser().absolute()
    plain = json.loads(json.dumps(dict(settings), default=os.fspath))  # as YAML can hold them
    name = os.fspath(recipe) if recipe else AUTO
    record = folder / _LAST_CALL
    root = None
    if is_frame(data):
        data, root = write_frame(data, folder)
    if (folder / RECORD_FILE).exists():
        # A workspace that `init` made keeps its recipe, unless one is named.
        last = read_json(record) if record.exists() else {}
        keeps_recipe = last.get("keeps_recipe", True) and not recipe
        wanted = None if keeps_recipe else name
        applied = update_workspace(
            folder, os.fspath(data), plain, wanted, last.get("settings", {}), root
        )
    else:
        keeps_recipe = False
        applied = create_workspace(folder, os.fspath(data), plain, name, root=root)
    write_json(record, {"keeps_recipe": keeps_recipe, "settings": applied})

    run_graph(folder)
    summary = read_json(folder / "results/report/summary.json")
    recommended = folder / "results/recommended" if summary["recommended"] else None
    return Run(recommended, folder / "results/report/index.html", summary)


def run_graph(folder: Path) -> None:
    started = time.time()
    command = [sys.executable, "-m", "snakemake", "--cores", str(available_cpus())]
    # A notebook shows only what passes through its own sys.stderr.
    pipe = None if sys.stderr.isatty() else subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, stderr=pipe, text=True, errors="replace") as engine:
        try:
            for line in engine.stderr or ():
                print(line, end="", file=sys.stderr, flush=True)
        except KeyboardInterrupt:
            engine.terminate()
            raise
    if engine.returncode:
        statuses = filter(None, map(Status.read, sorted((folder / LOGS).glob("*.json"))))
        causes = [status.error for status in statuses if status.error and status.started >= started]
        raise UserError(causes[0] if causes else f"The run in {folder} failed, as shown above.")


def write_frame(frame: Any, workspace: Path) -> tuple[Path, Path | None]:
    """Return the file and, if it names images or clips, the folder at which its paths start."""
    given = frame_table(frame)
    records = [dict(zip(given.header, row.values, strict=True)) for row in given.stream()]
    if not records:
        raise UserError("The data frame has no rows.")
    key = next(
        (h for c, h in enumerate(given.header) if _names_files([r.cell(c) for r in given.rows])),
        None,
    )
    root = None
    if key is not None:
        named = [record for record in records if record[key]]
        paths = [Path(os.path.abspath(record[key])) for record in named]
        root = Path(os.path.commonpath([path.parent for path in paths]))
        for record, path in zip(named, paths, strict=True):
            record[key] = path.relative_to(root).as_posix()
    lines = "".join(json.dumps(record, default=str) + "\n" for record in records)
    table = workspace / TABLE
    return OutputFolder(table.parent).write(table.name, lines.encode()), root


def _names_files(cells: list[str]) -> bool:
    judged = list(filter(None, cells))[:_JUDGED_ROWS]
    return sum(map(os.path.isfile, judged)) > len(judged) / 2
