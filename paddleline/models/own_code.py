"""A user's own network. Its code is stored with the model, so later stages see every edit."""

import re
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Self

from paddleline.errors import UserError


@dataclass(frozen=True)
class OwnCode:
    root: Path  # where its import path starts
    path: Path  # a file or a folder

    @classmethod
    def find(cls, name: str, path: Path) -> Self:
        path = path.resolve()
        for root in (path, *path.parents):
            file = module_file(name, root)
            if file and file.is_relative_to(path):
                return cls(root, path)
        raise UserError(f"train.code is {path.name}, which does not hold the module of {name}.")

    def files(self) -> dict[str, Path]:
        found = sorted(self.path.rglob("*.py")) if self.path.is_dir() else [self.path]
        return {file.relative_to(self.root).as_posix(): file for file in found}

    def copy_to(self, folder: Path) -> None:
        for name, file in self.files().items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / name)


def import_path(name: str) -> tuple[str, str] | None:
    """The module and the attribute, if a name is written as `module:Layer` or `module.Layer`."""
    found = re.fullmatch(r"((?:[^\W\d]\w*\.)*[^\W\d]\w*)[.:]([^\W\d]\w*)", name)
    return (found[1], found[2]) if found else None


def module_file(name: str, root: Path) -> Path | None:
    """The file under `root` that a model's import path names, if there is one."""
    parts = import_path(name)
    if not parts:
        return None
    stem = root.joinpath(*parts[0].split("."))
    return next((f for f in (stem.with_suffix(".py"), stem / "__init__.py") if f.is_file()), None)


def import_factory(name: str, code: OwnCode | None) -> Callable[..., Any]:
    """Without `code`, the module must be an installed one."""
    module, attribute = import_path(name) or (name, "")
    before = set(sys.modules)
    search_path = sys.path[:]
    sys.path[:0] = [str(code.root)] if code else []
    try:
        factory: Callable[..., Any] = getattr(import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise UserError(f"train.model: cannot import {name} ({error}).") from None
    finally:
        sys.path[:] = search_path
    if code:
        _require_tracked(code, set(sys.modules) - before)
    return factory


def _require_tracked(code: OwnCode, imported: set[str]) -> None:
    for module in sorted(imported):
        file = module_file(f"{module}:_", code.root)
        is_ours = module.partition(".")[0] == "paddleline"
        if file and file.stat().st_size and not is_ours and not file.is_relative_to(code.path):
            raise UserError(
                f"{code.path.name} imports {file}, whose changes would go unnoticed. "
                "Put both in one folder, and name that in train.code."
            )
