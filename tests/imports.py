"""The source files that a module needs, read from its import statements."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]


def imported_files(file):
    """The project's modules that `file` imports anywhere, inside functions too."""
    names = set()
    for node in ast.walk(ast.parse((ROOT / file).read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Constant) and str(node.value).startswith("paddleline."):
            names.add(node.value)  # a module that it runs with `python -m`
    files = {name.replace(".", "/") + ".py" for name in names}
    return {file for file in files if (ROOT / file).exists()}


def source_closure(file):
    found, pending = set(), {file}
    while pending:
        found |= pending
        pending = {needed for file in pending for needed in imported_files(file)} - found
    return found
