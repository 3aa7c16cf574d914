"""What a module does and what it needs, read from its source without running it."""

import ast
import hashlib
from collections.abc import Iterator
from importlib.util import resolve_name
from typing import NamedTuple

_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_OURS = ("paddleline", "stages", "workflow")


class Outline(NamedTuple):
    digest: str  # which comments, docstrings and layout do not change
    imports: list[str]  # of this project, inside functions too. Some are names within a module.
    parts: list[str]  # of the task, which it loads by name
    task_modules: list[str]  # likewise
    siblings: list[str]  # the files and folders beside it that it reads, such as templates


def outline(source: bytes, package: str) -> Outline:
    """`package` is where its relative imports start."""
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    imports = {name for node in nodes for name in _imported(node, package)}
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    for node in nodes:
        if isinstance(node, _DOCUMENTED):
            node.body = [statement for statement in node.body if not _is_docstring(statement)]
    text = ast.dump(tree).replace(", type_params=[]", "")  # which Python 3.11 lacks
    return Outline(
        digest=hashlib.sha256(text.encode()).hexdigest(),
        imports=sorted(name for name in imports if name.partition(".")[0] in _OURS),
        parts=_literal_arguments(calls, "load_part"),
        task_modules=_literal_arguments(calls, "task_module"),
        siblings=_literal_arguments(calls, "with_name"),
    )


def _is_docstring(statement: ast.stmt) -> bool:
    """Of a module, a class, a function or an attribute."""
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _imported(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        yield from (module, *(f"{module}.{alias.name}" for alias in node.names))
    elif isinstance(node, ast.List):  # a command that runs a module with `python -m`
        words = [word.value for word in node.elts if isinstance(word, ast.Constant)]
        yield from map(str, words if "-m" in words else ())


def _literal_arguments(calls: list[ast.Call], function: str) -> list[str]:
    """The strings that the calls of a function or a method of that name are given."""
    own = [call for call in calls if _name_of(call.func) == function]
    literals = [word for call in own for word in call.args if isinstance(word, ast.Constant)]
    return sorted({str(word.value) for word in literals})


def _name_of(function: ast.expr) -> str | None:
    return function.attr if isinstance(function, ast.Attribute) else getattr(function, "id", None)
