"""What the commands that change an existing workspace share."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from paddleline.config.tasks import use_own_tasks
from paddleline.errors import UserError
from paddleline.workspace.code import require_workspace
from paddleline.workspace.documents import read_document, write_document
from paddleline.workspace.migration import require_migrated
from paddleline.workspace.params import load_params, parse_params
from paddleline.workspace.recipes import Settings, apply_settings


def checked_params(workspace: Path) -> dict[str, Any]:
    require_workspace(workspace)
    use_own_tasks(workspace)
    require_migrated(workspace / "params.yaml")
    return load_params(workspace / "params.yaml")


def set_params(workspace: Path, settings: Settings) -> None:
    """The file keeps its comments, and is left as it was if the result is not valid."""
    document = read_document(workspace / "params.yaml")
    apply_settings(document, settings)
    parse_params(document)
    write_document(document, workspace / "params.yaml")


def track(workspace: Path, path: Path) -> None:
    """Put an input under DVC, so that each of its versions can be had again."""
    command = [sys.executable, "-m", "dvc", "add", "--", str(path)]
    if subprocess.run(command, cwd=workspace, stdout=subprocess.DEVNULL).returncode:
        raise UserError(f"`dvc add {path}` failed, as shown above.")
