"""Copies out of Paddleline just the definitions that a script uses, such as an image decoder.

So a package decodes exactly as `predict` does, and that code is written only once.
"""

import ast
import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

PACKAGE = "decoding"  # the folder for them, beside the script
_OURS = "paddleline."
_LAZY_ANNOTATIONS = "from __future__ import annotations\n\n"  # so their names need no definitions


def excerpts(script: Path) -> tuple[str, dict[str, str]]:
    """The script's new text, and that of each module which it needs, by path."""
    main = _Module(script)
    modules: dict[str, _Module] = {}
    pending = list(main.keep(main.defined()))
    while pending:
        name, wanted = pending.pop()
        if name not in modules:
            spec = find_spec(name)
            assert spec and spec.origin, name
            modules[name] = _Module(Path(spec.origin))
        pending += modules[name].keep({wanted})
    files = {
        _renamed(name).replace(".", "/") + own.ending: own.text(_LAZY_ANNOTATIONS)
        for name, own in modules.items()
    }
    return main.text(), files


class _Module:
    def __init__(self, file: Path) -> None:
        self.ending = "/__init__.py" if file.stem == "__init__" else ".py"
        source = file.read_text("utf-8")
        self._lines = source.splitlines(keepends=True)
        self._statements = ast.parse(source).body
        self._kept: set[str] = set()

    def defined(self) -> set[str]:
        return {name for own in self._statements for name in _defined(own)}

    def keep(self, names: set[str]) -> Iterator[tuple[str, str]]:
        """Keep these and all that they use. Yield each further name from another of our modules."""
        before = set(self._kept)
        while not names <= self._kept:
            self._kept |= names
            names = {name for own in filter(self._is_kept, self._statements) for name in _used(own)}
        for own in self._statements:
            if isinstance(own, ast.ImportFrom) and str(own.module).startswith(_OURS):
                new = (alias for alias in own.names if _bound(alias) in self._kept - before)
                yield from ((str(own.module), alias.name) for alias in new)

    def text(self, before_imports: str = "") -> str:
        parts = []
        start = 0
        for own in self._statements:
            if isinstance(own, ast.Import | ast.ImportFrom):
                own.names = [alias for alias in own.names if _bound(alias) in self._kept]
                gap = "\n" * (own.lineno - 1 > start)
                parts.append(f"{gap}{_renamed(ast.unparse(own))}\n" if own.names else "")
            elif self._is_kept(own):  # with the comments above it
                parts.append("".join(self._lines[start : own.end_lineno]))
            start = own.end_lineno or start
        docstring, *rest = parts
        return f"{docstring}\n{before_imports}{''.join(rest).lstrip()}"

    def _is_kept(self, statement: ast.stmt) -> bool:
        """One that defines nothing is there for its effect."""
        return not _defined(statement) or not self._kept.isdisjoint(_defined(statement))


def _defined(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
            return [name]
        case ast.Import(aliases) | ast.ImportFrom(names=aliases):
            return list(map(_bound, aliases))
    return []


def _used(node: ast.AST) -> Iterator[str]:
    """Outside annotations."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        yield node.id
    annotations = getattr(node, "annotation", None), getattr(node, "returns", None)
    for child in ast.iter_child_nodes(node):
        if child not in annotations:
            yield from _used(child)


def _bound(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _renamed(text: str) -> str:
    return re.sub(rf"^(from )?{re.escape(_OURS)}", rf"\1{PACKAGE}.", text)
