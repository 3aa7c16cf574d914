"""Finds a task's folder by its name. The core imports no task: it asks for a part here."""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from inspect import isabstract
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from paddleline.errors import UserError

DEFAULT_TASK = "classification"  # of data that no other task claims, and of params without one
OWN_TASKS = "own_tasks"  # in a workspace, the copies of those that PADDLELINE_TASKS adds
_PACKAGE = "paddleline.tasks"

Part = TypeVar("Part")


def task_folders() -> dict[str, Path]:
    return _folders_in(import_module(_PACKAGE).__path__)


def own_task_folders(leaving_out: Path | None = None) -> dict[str, Path]:
    """Those that PADDLELINE_TASKS adds, apart from any in the folder `leaving_out`."""
    skipped = leaving_out and leaving_out.resolve()
    parents = import_module(_PACKAGE).__path__[1:]
    return _folders_in(parent for parent in parents if Path(parent).resolve() != skipped)


def use_own_tasks(workspace: Path) -> None:
    """Its copies come first, here and in child processes."""
    copies = str(workspace.absolute() / OWN_TASKS)
    parents = import_module(_PACKAGE).__path__
    if os.path.isdir(copies) and copies not in parents:
        parents.insert(1, copies)  # after the built-in tasks
        os.environ["PADDLELINE_TASKS"] = os.pathsep.join(parents[1:])


def kinds_of(task: str) -> Sequence[str]:
    """The values that its models' `task` can have. A task with several lists them in `KINDS`."""
    return getattr(import_module(f"{_PACKAGE}.{task}"), "KINDS", [task])


@cache
def folder_of(kind: str) -> str:
    """The task that a model's `task` belongs to."""
    names = list(task_folders())
    if kind in names:
        return kind
    for name in names:
        if kind in kinds_of(name):
            return name
    raise UserError(
        f"There is no task {kind!r}. This Paddleline has {', '.join(names)}. Upgrade it or, for a "
        "task of your own, name the folder that holds it in PADDLELINE_TASKS."
    )


def base_of(task: str) -> str:
    """The task whose parts this one's extend, if it names one in `BUILDS_ON`, and else itself."""
    return str(getattr(import_module(f"{_PACKAGE}.{folder_of(task)}"), "BUILDS_ON", task))


def task_module(kind: str, name: str) -> ModuleType:
    return import_module(f"{_PACKAGE}.{folder_of(kind)}.{name}")


def has_module(kind: str, name: str) -> bool:
    return find_spec(f"{_PACKAGE}.{folder_of(kind)}.{name}") is not None


@cache
def part_module(kind: str, part: str) -> str | None:
    """A part is `<part>.py`, or `<part>/part.py`. A task without it takes its base's."""
    for task in (folder_of(kind), base_of(kind)):
        for name in (f"{part}/part", part):
            if (task_folders()[task] / f"{name}.py").is_file():
                return f"{_PACKAGE}.{task}.{name.replace('/', '.')}"
    return None


def load_part(kind: str, part: str, base: type[Part]) -> Part:
    """The `PART` of that module. Where a task's kinds differ, that is a dict by kind."""
    name = part_module(kind, part)
    if not name:
        if isabstract(base):
            raise UserError(f"The task {kind} has no `{part}` part.")
        return base()
    module = import_module(name)
    found = module.PART[kind] if isinstance(module.PART, dict) else module.PART
    if not isinstance(found, base):
        raise UserError(f"{module.__file__}: PART must be an instance of {base.__name__}.")
    return found


def _folders_in(parents: Iterable[str]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for parent in parents:
        for marker in sorted(Path(parent).glob("*/__init__.py")):
            found.setdefault(marker.parent.name, marker.parent)
    return found
