"""Brings an earlier release's params.yaml forward. DVC needs every key that dvc.yaml names.

The user's own text, comments and all, stays as it is.
"""

from pathlib import Path

from ruamel.yaml import CommentedMap

from paddleline.config.tasks import DEFAULT_TASK
from paddleline.errors import UserError
from paddleline.workspace.documents import read_document, read_limited
from paddleline.workspace.params import ADDED_SECTIONS


def missing_sections(params: Path) -> list[str]:
    document = read_document(params)
    return [name for name in ADDED_SECTIONS if isinstance(document, dict) and name not in document]


def require_migrated(params: Path) -> None:
    missing = missing_sections(params)
    if missing:
        raise UserError(f"{params} lacks the section {missing[0]}. `paddleline sync` adds it.")
    if _prepare_without_task(params):
        raise UserError(f"{params} lacks prepare.task. `paddleline sync` adds it.")


def migrate(params: Path, defaults: Path) -> bool:
    """Return whether anything was missing."""
    added_task = _add_task(params)
    added_sections = _add_sections(params, defaults)
    return added_task or added_sections


def _add_sections(params: Path, defaults: Path) -> bool:
    """At the end, as `defaults` has them."""
    headings = {f"{name}:".encode() for name in missing_sections(params)}
    if not headings:
        return False
    paragraphs = defaults.read_bytes().split(b"\n\n")
    added = [paragraph for paragraph in paragraphs if headings & set(paragraph.splitlines())]
    text = read_limited(params).rstrip().removesuffix(b"\n...")  # YAML's end marker
    params.write_bytes(b"\n\n".join([text, *added]) + b"\n")
    return True


def _add_task(params: Path) -> bool:
    """Before `prepare.source`, in the style of its section."""
    prepare = _prepare_without_task(params)
    if not prepare:
        return False
    line, column = prepare.lc.key("source")
    lines = read_limited(params).splitlines(keepends=True)
    text = lines[line].decode()
    ending = "\r\n" if text.endswith("\r\n") else "\n"
    separator = ", " if prepare.fa.flow_style() else ending + " " * column
    lines[line] = f"{text[:column]}task: {DEFAULT_TASK}{separator}{text[column:]}".encode()
    params.write_bytes(b"".join(lines))
    return True


def _prepare_without_task(params: Path) -> CommentedMap | None:
    document = read_document(params)
    prepare = document.get("prepare") if isinstance(document, dict) else None
    if isinstance(prepare, CommentedMap) and "source" in prepare and "task" not in prepare:
        return prepare
    return None
