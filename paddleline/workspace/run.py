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
from paddleline.labels.tables.frames import is_frame
from paddleline.threads import available_cpus
from paddleline.workspace.code import RECORD_FILE
from paddleline.workspace.create import AUTO, create_workspace, update_workspace
from paddleline.workspace.frames import write_frame

_LAST_CALL = Path(".paddleline/train.json")
AnyPath = str | os.PathLike[str]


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
