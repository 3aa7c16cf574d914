"""A workspace's own copy of the graph and the code.

Stages depend on source files, so those must lie where DVC and git can see them. A copy outlives
upgrades that move the installed files, and travels with a clone.
"""

import hashlib
import re
import shutil
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from importlib.metadata import requires
from pathlib import Path

from paddleline.config.stored import Stored
from paddleline.config.tasks import own_task_folders
from paddleline.errors import UserError
from paddleline.sources.filenames import is_litter

RECORD_FILE = "paddleline.lock"
REQUIREMENTS_FILE = "workflow/requirements.txt"
_GRAPH = ("Snakefile", "dvc.yaml", "stages", "workflow")


class _Record(Stored):
    files: dict[str, str]  # SHA-256 of each file as it was copied


def installed_library(workspace: Path) -> Path:
    """Not the copy in the workspace, which comes first on a stage's import path."""
    elsewhere = [entry for entry in sys.path if Path(entry).resolve() != workspace.resolve()]
    spec = PathFinder.find_spec("paddleline", elsewhere)
    return Path(spec.origin).parent if spec and spec.origin else Path(__file__).parents[1]


def template_of(library: Path) -> Path:
    """The folder with the graph: a checkout's root, or the copy that a wheel carries."""
    checkout = library.parent
    return checkout if (checkout / "dvc.yaml").exists() else checkout / "paddleline_template"


def require_workspace(folder: Path) -> None:
    if not (folder / RECORD_FILE).exists():
        raise UserError(f"{folder.resolve()} is not a workspace made by `paddleline init`.")


def require_current(workspace: Path) -> None:
    """Nothing can be out of date in a checkout, or where the copy is the only Paddleline."""
    if installed_library(workspace).resolve().parent == workspace.resolve():
        return
    if (workspace / RECORD_FILE).exists() and _recorded(workspace) != _hashes(_sources(workspace)):
        raise UserError(
            "This workspace holds the code of another Paddleline than the installed one. "
            "Run `paddleline sync`; only the stages whose code changed will rerun."
        )


def sync(workspace: Path, force: bool = False) -> list[str]:
    """Bring the copy up to date, and return the names of the files that this changed."""
    from paddleline.workspace.migration import migrate  # slow to import, with all the params

    sources = _sources(workspace)
    recorded = _recorded(workspace)
    wanted = _hashes(sources)
    present = _hashes({name: workspace / name for name in wanted | recorded})
    changes = [name for name in wanted | recorded if present.get(name) != wanted.get(name)]
    edited = [name for name in changes if name in present and present[name] != recorded.get(name)]
    if not force:
        clashes = [name for name in edited if wanted.get(name) != recorded.get(name)]
        if clashes:
            raise UserError(
                f"Your own version of {', '.join(clashes)} would be overwritten. "
                "Keep a copy, then run `paddleline sync --force`."
            )
        changes = [name for name in changes if name not in edited]

    for name in changes:
        (workspace / name).unlink(missing_ok=True)
        if name in sources:
            (workspace / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(sources[name], workspace / name)
    _remove_emptied_folders(workspace, [name for name in changes if name not in sources])
    profiles = workspace / "profiles"
    if not profiles.exists():
        profiles.symlink_to("workflow/profiles")  # Snakemake looks beside the Snakefile
    _update_requirements(workspace / REQUIREMENTS_FILE)
    params = workspace / "params.yaml"
    template = template_of(installed_library(workspace))
    if params.exists() and migrate(params, template / "params.yaml"):
        changes.append(params.name)
    _Record(files=wanted).write(workspace / RECORD_FILE)
    return changes


def _remove_emptied_folders(workspace: Path, removed: list[str]) -> None:
    folders = {workspace / parent for name in removed for parent in Path(name).parents[:-1]}
    for folder in sorted(folders, reverse=True):  # the innermost first
        if folder.is_dir() and {entry.name for entry in folder.iterdir()} <= {"__pycache__"}:
            shutil.rmtree(folder)


def _update_requirements(file: Path) -> None:
    """The user's own lines stay, such as those for the code of their model."""
    present = file.read_text("utf-8").splitlines() if file.exists() else []
    ours = list(_requirements())
    if not set(ours) <= set(present):
        packages = set(map(_package, ours))
        theirs = [line for line in present if _package(line) not in packages]
        file.write_text("".join(f"{line}\n" for line in (*ours, *theirs)), "utf-8")


def _package(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0].lower()


def _requirements() -> Iterator[str]:
    """All that the copy needs, so that a clone runs where Paddleline is not installed."""
    for line in requires("paddleline") or ():
        requirement, _, marker = line.partition("; extra == ")
        if marker.strip("'\"") in ("", "pipeline", "cpu", "text", "video"):
            yield requirement


def _recorded(workspace: Path) -> dict[str, str]:
    record = workspace / RECORD_FILE
    return _Record.read(record).files if record.exists() else {}


def _sources(workspace: Path) -> dict[str, Path]:
    library = installed_library(workspace)
    tops = {"paddleline": library} | {name: template_of(library) / name for name in _GRAPH}
    tops |= {f"paddleline/tasks/{name}": folder for name, folder in own_task_folders().items()}
    sources = {}
    for top_name, top in tops.items():
        for file in sorted([top, *top.rglob("*")]):
            name_there = Path(top_name, file.relative_to(top))
            if file.is_file() and not any(map(is_litter, name_there.parts)):
                sources[name_there.as_posix()] = file
    return sources


def _hashes(files: dict[str, Path]) -> dict[str, str]:
    present = {name: file for name, file in files.items() if file.is_file()}
    return {name: hashlib.sha256(file.read_bytes()).hexdigest() for name, file in present.items()}
