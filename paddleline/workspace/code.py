"""A workspace's copy of the graph, and of any tasks of the user's own. The library is installed."""

import hashlib
import os
import shutil
from pathlib import Path

import paddleline
from paddleline.config.stored import Stored
from paddleline.config.tasks import OWN_TASKS, own_task_folders, task_folders, use_own_tasks
from paddleline.console import warn
from paddleline.errors import UserError
from paddleline.outputs import OutputFolder
from paddleline.sources.filenames import is_litter
from paddleline.workspace.pin import write_pin

RECORD_FILE = "paddleline.lock"
SET_ASIDE = "library-edits"
_GRAPH = ("Snakefile", "dvc.yaml", "stages", "workflow")


class _Record(Stored):
    files: dict[str, str]  # SHA-256 of each file as it was copied


def template_folder() -> Path:
    """The one with the graph: a checkout's root, or the copy that a wheel carries."""
    checkout = Path(paddleline.__path__[0]).parent
    return checkout if (checkout / "dvc.yaml").exists() else checkout / "paddleline_template"


def require_workspace(folder: Path) -> None:
    if not (folder / RECORD_FILE).exists():
        raise UserError(f"{folder.resolve()} is not a workspace made by `paddleline init`.")


def require_current(workspace: Path) -> None:
    """A checkout has no record, as nothing in it is a copy."""
    if not (workspace / RECORD_FILE).exists():
        return
    sources = _sources(workspace)
    if _with_a_source(_recorded(workspace), sources) != _hashes(sources):
        raise UserError(
            "This workspace holds the graph of another Paddleline than the installed one. "
            "Run `paddleline sync`; only the stages whose code changed will rerun."
        )


def sync(workspace: Path, force: bool = False) -> list[str]:
    """Bring the copy up to date, and return the names of the files that this changed."""
    from paddleline.workspace.migration import migrate  # slow to import, with all the params

    _remove_library(workspace)
    sources = _sources(workspace)
    everything = _recorded(workspace)
    recorded = _with_a_source(everything, sources)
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
    profiles = workspace / "profiles"
    if not profiles.exists():
        profiles.symlink_to("workflow/profiles")  # Snakemake looks beside the Snakefile
    write_pin(workspace)
    left_alone = {name: everything[name] for name in everything.keys() - recorded.keys()}
    params = workspace / "params.yaml"
    if left_alone:  # the copies are all that there is of those tasks
        use_own_tasks(workspace)
    if params.exists() and migrate(params):
        changes.append(params.name)
    _Record(files=dict(sorted((wanted | left_alone).items()))).write(workspace / RECORD_FILE)
    return changes


def _remove_library(workspace: Path) -> None:
    """An earlier release's workspace holds a copy of it, with the user's own tasks inside."""
    recorded = _recorded(workspace)
    copied = {name: recorded.pop(name) for name in list(recorded) if name.startswith("paddleline/")}
    if not copied:
        return
    library = workspace / "paddleline"
    if library.is_dir() and not library.is_symlink():
        built_in = task_folders().keys() - own_task_folders().keys()
        for task in {file.parent.name for file in library.glob("tasks/*/__init__.py")} - built_in:
            old, new = f"paddleline/tasks/{task}/", f"{OWN_TASKS}/{task}/"
            (workspace / OWN_TASKS).mkdir(exist_ok=True)
            (workspace / old).rename(workspace / new)
            recorded |= {n.replace(old, new, 1): copied[n] for n in copied if n.startswith(old)}
        _delete_unedited(workspace, copied)
    if os.path.lexists(library):
        aside = library.rename(workspace / OutputFolder(workspace).free_name(SET_ASIDE))
        warn(f"Stages now run the installed Paddleline. Your edits to its copy are in {aside}.")
    _Record(files=recorded).write(workspace / RECORD_FILE)


def _delete_unedited(workspace: Path, copied: dict[str, str]) -> None:
    for folder, _, names in os.walk(workspace / "paddleline", topdown=False):
        files = {Path(folder, n).relative_to(workspace).as_posix(): Path(folder, n) for n in names}
        for name, digest in _hashes(files).items():
            if digest == copied.get(name) or Path(folder).name == "__pycache__":
                files[name].unlink()
        if not os.listdir(folder):
            os.rmdir(folder)


def _recorded(workspace: Path) -> dict[str, str]:
    record = workspace / RECORD_FILE
    return _Record.read(record).files if record.exists() else {}


def _with_a_source(recorded: dict[str, str], sources: dict[str, Path]) -> dict[str, str]:
    """Where PADDLELINE_TASKS does not name a task, as in a clone, its copy is all that there is."""
    folders = {Path(name).parts[:2] for name in sources}
    return {
        name: digest
        for name, digest in recorded.items()
        if not name.startswith(f"{OWN_TASKS}/") or Path(name).parts[:2] in folders
    }


def _sources(workspace: Path) -> dict[str, Path]:
    tasks = own_task_folders(leaving_out=workspace / OWN_TASKS)
    graph = {name: template_folder() / name for name in _GRAPH}
    tops = graph | {f"{OWN_TASKS}/{name}": folder for name, folder in tasks.items()}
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
