"""The hash of a stage's code, for a model's lineage."""

import ast
import hashlib
from collections.abc import Iterable
from pathlib import Path

from paddleline.sources.filenames import is_litter

_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def code_hash(paths: Iterable[Path]) -> str:
    """Of what the Python files under `paths` do: comments, docstrings and layout are left out.

    So a reworded comment gives the very same model, and nothing after it need run again.
    """
    files = {file for path in paths for file in (path, *path.rglob("*.py"))}
    digest = hashlib.sha256()
    for file in sorted(files):
        if file.suffix == ".py" and not any(map(is_litter, file.parts)):
            digest.update(_without_words(file.read_bytes()).encode())
    return digest.hexdigest()


def _without_words(source: bytes) -> str:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
            del node.body[0]
    return ast.unparse(tree)
