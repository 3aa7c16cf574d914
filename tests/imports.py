"""The source files that a module needs, read from its imports and from the parts it asks for."""

import ast
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]
TASKS = "paddleline/tasks"


def modules(path):
    files = [ROOT / path, *(ROOT / path).rglob("*")]
    return {file.relative_to(ROOT).as_posix() for file in files if file.suffix == ".py"}


@cache
def imported_files(file, task=None):
    """The project's modules that `file` imports anywhere, inside functions too.

    With `task`, also those of that task which it loads by name.
    """
    names = set()
    for node in ast.walk(ast.parse((ROOT / file).read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.List):  # a command that runs a module with `python -m`
            names |= {word.value for word in node.elts if isinstance(word, ast.Constant)}
        elif task and isinstance(node, ast.Call):
            names |= {f"paddleline.tasks.{task}.{module}" for module in _asked_for(node)}
    stems = [name.replace(".", "/") for name in map(str, names) if name.isascii()]
    candidates = {f"{stem}{ending}" for stem in stems for ending in (".py", "/__init__.py")}
    ours = {file for file in candidates if file.startswith(("paddleline/", "stages/", "workflow/"))}
    return {file for file in ours if (ROOT / file).exists()}


def source_closure(file, task):
    found = set()
    pending = {file}
    while pending:
        found |= pending
        pending = {needed for file in pending for needed in imported_files(file, task)} - found
    return found


def _asked_for(call):
    ending = {"load_part": ".part", "task_module": ""}.get(ast.unparse(call.func))
    if ending is not None and isinstance(call.args[1], ast.Constant):
        yield call.args[1].value + ending
