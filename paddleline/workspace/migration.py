"""Brings an earlier release's params.yaml forward. DVC needs every key that dvc.yaml names."""

from pathlib import Path
from typing import Any

from ruamel.yaml import CommentedMap

from paddleline.config.tasks import DEFAULT_TASK
from paddleline.errors import UserError
from paddleline.workspace.documents import read_document, read_limited, write_document
from paddleline.workspace.params import ADDED_SECTIONS
from paddleline.workspace.yaml_limits import YamlFault, load_yaml


def missing_sections(params: Path) -> list[str]:
    document = read_document(params)
    return [name for name in ADDED_SECTIONS if isinstance(document, dict) and name not in document]


def require_migrated(params: Path) -> None:
    missing = missing_sections(params)
    if missing:
        raise UserError(f"{params} lacks the section {missing[0]}. `paddleline sync` adds it.")
    if _lacks_task(read_document(params)):
        raise UserError(f"{params} lacks prepare.task. `paddleline sync` adds it.")


def migrate(params: Path, defaults: Path) -> bool:
    """Add what is missing, as `defaults` has it, and return whether anything was.

    The user's text stays as it is, unless its style leaves no safe place for the additions. Then
    the same values and comments are laid out anew.
    """
    document = read_document(params)
    sections = missing_sections(params)
    if not sections and not _lacks_task(document):
        return False
    text = read_limited(params)
    if _lacks_task(document):
        text = _with_task(text, document["prepare"])
        document["prepare"]["task"] = DEFAULT_TASK
    if sections:
        text = _with_sections(text, sections, defaults)
        document.update({name: read_document(defaults)[name] for name in sections})
    if _reads_as(text, document):
        params.write_bytes(text)
    else:
        write_document(document, params)
    return True


def _lacks_task(document: Any) -> bool:
    prepare = document.get("prepare") if isinstance(document, dict) else None
    return isinstance(prepare, dict) and bool(prepare) and "task" not in prepare


def _with_task(text: bytes, prepare: CommentedMap) -> bytes:
    """Before the section's first key."""
    line, column = prepare.lc.key(next(iter(prepare)))
    lines = text.splitlines(keepends=True)
    ending = b"\r\n" if lines[line].endswith(b"\r\n") else b"\n"
    separator = b", " if prepare.fa.flow_style() else ending + b" " * column
    entry = f"task: {DEFAULT_TASK}".encode() + separator
    lines[line] = lines[line][:column] + entry + lines[line][column:]
    return b"".join(lines)


def _with_sections(text: bytes, names: list[str], defaults: Path) -> bytes:
    headings = {f"{name}:".encode() for name in names}
    paragraphs = defaults.read_bytes().split(b"\n\n")
    added = [paragraph for paragraph in paragraphs if headings & set(paragraph.splitlines())]
    own = text.rstrip().removesuffix(b"\n...")  # YAML's end marker
    return b"\n\n".join([own, *added]) + b"\n"


def _reads_as(text: bytes, document: Any) -> bool:
    try:
        return bool(_plain(load_yaml(text)) == _plain(document))
    except YamlFault:
        return False


def _plain(value: Any) -> Any:
    """Without the order of keys, which ruamel's mappings compare."""
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    return value
