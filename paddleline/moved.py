"""Keeps the import paths of earlier releases working.

An old module looks for a name in each of its new homes, which are imported only when needed.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_TASK = "tasks.classification"
_RELEASED = f"{_TASK}.released"  # for names whose arguments or meaning have changed

# From an old module to where its names are now, all within `paddleline`. The first home wins.
MOVED: dict[str, tuple[str, ...]] = {
    # TABLE
}
RENAMED = {
    "Contender": "TimedVariant",
    "MAX_IMAGES": "MAX_SAMPLES",
    "Mimicry": "FeatureDistillation",
    "Surgeon": "Pruner",
    "Team": "ProcessGroup",
}


class _Finder(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        if package != "paddleline" or old not in MOVED:
            return None
        spec = PathFinder.find_spec(name, path)
        if not spec or not spec.loader:  # a folder without code may be left of a package
            is_package = any(other.startswith(f"{old}.") for other in MOVED)
            spec = ModuleSpec(name, None, is_package=is_package)
        spec.loader = _Loader(spec.loader, MOVED[old])
        return spec


class _Loader(Loader):
    def __init__(self, present: Loader | None, homes: tuple[str, ...]) -> None:
        """`present` loads the module if it is still there, with some of its names."""
        self._present = present
        self._homes = [f"paddleline.{home}" for home in homes]

    def exec_module(self, module: ModuleType) -> None:
        if self._present:
            self._present.exec_module(module)
        vars(module)["__getattr__"] = lambda name: self._find(module.__name__, name)

    def _find(self, old: str, name: str) -> Any:
        if name == "__all__" and not self._present:
            homes = [vars(import_module(home)) for home in self._homes]
            return [known for names in homes for known in names if not known.startswith("_")]
        if not name.startswith("__"):
            for home in self._homes:
                names = vars(import_module(home))
                for candidate in (name, RENAMED.get(name, name)):
                    if candidate in names:
                        return names[candidate]
        raise AttributeError(f"module {old!r} has no attribute {name!r}")


def install() -> None:
    sys.meta_path.insert(0, _Finder())
