"""The project's modules, and those that each one imports."""

from functools import cache
from pathlib import Path

from paddleline.workspace.imports import outline

ROOT = Path(__file__).parents[1]


def modules(path):
    files = [ROOT / path, *(ROOT / path).rglob("*")]
    return {file.relative_to(ROOT).as_posix() for file in files if file.suffix == ".py"}


@cache
def imported_files(file):
    names = outline((ROOT / file).read_bytes(), ".".join(Path(file).parent.parts)).imports
    stems = [name.replace(".", "/") for name in names]
    candidates = {f"{stem}{ending}" for stem in stems for ending in (".py", "/__init__.py")}
    return {file for file in candidates if (ROOT / file).exists()}
