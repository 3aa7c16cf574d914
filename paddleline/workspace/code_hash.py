"""A hash of the code that each stage runs for the workspace's task.

DVC cannot depend on an installed package, so each stage depends on a small file with its hash.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import paddleline
from paddleline.config.tasks import folder_of, part_module, task_folders
from paddleline.errors import UserError
from paddleline.sources.filenames import is_litter
from paddleline.workspace import imports
from paddleline.workspace.imports import Outline

HASHES = Path("results/code")
_MEMO = Path(".paddleline/code.json")
_TASKS = "paddleline.tasks"
# They decide how a stage speaks and how many threads it has, not what it computes.
_UNHASHED = {
    "paddleline",
    *(
        f"paddleline.{n}"
        for n in ("console", "errors", "extras", "pacing", "quiet", "terminal", "threads")
    ),
}


def stage_hashes(task: str) -> dict[str, str]:
    """By the name of each module in stages/."""
    code = Code(task)
    names = {file.stem for file in Path("stages").glob("[!_.]*.py")} - {"code"}
    hashes = {name: code.hash_of(name) for name in sorted(names)}
    code.remember()
    return hashes


class Code:
    """Follows a stage's imports. Parsing is slow, so a file's outline is kept until it changes."""

    def __init__(self, task: str) -> None:
        self._task = folder_of(task)
        self._roots = {f"{_TASKS}.{name}": folder for name, folder in task_folders().items()}
        self._roots |= {"paddleline": Path(paddleline.__path__[0]), "stages": Path("stages")}
        # The stages share most of their modules, and this runs before every run.
        self._locate = cache(self._file_of)
        self._needs = cache(self._needs_of)
        self._outline = cache(self._outline_of)
        self._outlines: dict[str, Outline] = {}
        self._memo: dict[str, list[list[str]]] = {}
        with suppress(OSError, ValueError, KeyError):
            self._memo = json.loads(_MEMO.read_bytes())[_identity(Path(imports.__file__))]

    def hash_of(self, stage: str) -> str:
        digest = hashlib.sha256()
        for name, file in sorted(self.files_of(stage).items()):
            if file.suffix == ".py":
                digest.update(f"{name} {self._outline(name, file).digest}".encode())
            else:
                digest.update(name.encode() + file.read_bytes())
        return digest.hexdigest()

    def files_of(self, stage: str) -> dict[str, Path]:
        """Modules by their names, and other files by names that are the same on any machine."""
        found: dict[str, Path] = {}
        pending = [f"stages.{stage}"]
        while pending:
            name = pending.pop()
            file = self._locate(name)
            if not file or name in found or name in _UNHASHED:
                continue
            found[name] = file
            modules, others = self._needs(name, file)
            pending += modules
            found |= others
        return found

    def remember(self) -> None:
        if self._outlines.keys() - self._memo.keys():
            _MEMO.parent.mkdir(exist_ok=True)
            draft = _MEMO.with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps({_identity(Path(imports.__file__)): self._outlines}))
            draft.replace(_MEMO)

    def _needs_of(self, name: str, file: Path) -> tuple[list[str], dict[str, Path]]:
        """The modules and the other files that one module uses."""
        own = self._outline(name, file)
        modules = [*own.imports, name.rpartition(".")[0]]
        modules += [f"{_TASKS}.{self._task}.{module}" for module in own.task_modules]
        others: dict[str, Path] = {}
        for part in own.parts:
            part_modules, part_files = self._part(part)
            modules += part_modules
            others |= part_files
        for sibling in own.siblings:
            files = _files_under(file.with_name(sibling))
            others |= {f"{name}/{each.relative_to(file.parent)}": each for each in files}
        return list(filter(self._locate, modules)), others

    def _part(self, part: str) -> tuple[list[str], dict[str, Path]]:
        """Its modules and its other files. All in its folder count, as it may load any by name."""
        module = part_module(self._task, part)
        if not module or not module.endswith(".part"):
            return [module] if module else [], {}
        package = module.removesuffix(f".{part}.part")
        root = self._roots[package]
        modules, others = [], {}
        for file in _files_under(root / part):
            inner = file.relative_to(root)
            if file.suffix == ".py":
                modules.append(".".join([package, *inner.with_suffix("").parts]))
            else:
                others[f"{package}/{inner}"] = file
        return [name.removesuffix(".__init__") for name in modules], others

    def _file_of(self, name: str) -> Path | None:
        root = next((own for own in self._roots if f"{name}.".startswith(f"{own}.")), None)
        if not root:
            return None
        stem = os.path.join(self._roots[root], *name.removeprefix(root).split(".")[1:])
        files = filter(os.path.isfile, (f"{stem}/__init__.py", f"{stem}.py"))
        return next(map(Path, files), None)

    def _outline_of(self, name: str, file: Path) -> Outline:
        key = _identity(file)
        if key in self._memo:
            self._outlines[key] = Outline._make(self._memo[key])
        elif key not in self._outlines:
            package = name if file.stem == "__init__" else name.rpartition(".")[0]
            try:
                self._outlines[key] = imports.outline(file.read_bytes(), package)
            except SyntaxError as error:
                raise UserError(f"{file}:{error.lineno}: {error.msg}") from None
        return self._outlines[key]


def _identity(file: Path) -> str:
    """An installer may keep a file's time of modification, but not that of its last change."""
    status = file.stat()
    return f"{file} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _files_under(top: Path) -> Iterator[Path]:
    for file in (top, *top.rglob("*")):
        if file.is_file() and not any(map(is_litter, file.relative_to(top).parts)):
            yield file
