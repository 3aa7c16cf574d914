"""Brings an earlier release's params.yaml forward. DVC needs every key that dvc.yaml names."""

from pathlib import Path
from typing import Any

from ruamel.yaml import CommentedMap

from paddleline.config.section import NO_INPUT
from paddleline.config.tasks import DEFAULT_TASK
from paddleline.config.yaml_limits import YamlFault, load_yaml
from paddleline.errors import UserError
from paddleline.workspace.documents import read_document, read_limited, write_document
from paddleline.workspace.params import ADDED_SECTIONS

ADDED_KEYS: dict[tuple[str, str], Any] = {
    ("search", "teacher_reads"): "train.device",
    ("search", "frozen"): [],
    ("search", "timings"): NO_INPUT.as_posix(),
    ("export", "runtime"): "auto",
    ("export", "out_of_scope"): NO_INPUT.as_posix(),
    ("prepare", "added"): NO_INPUT.as_posix(),
    ("prepare", "corrections"): NO_INPUT.as_posix(),
    ("prepare", "task"): DEFAULT_TASK,
}


def missing_sections(params: Path) -> list[str]:
    document = read_document(params)
    return [name for name in ADDED_SECTIONS if isinstance(document, dict) and name not in document]


def require_migrated(params: Path) -> None:
    missing = missing_sections(params)
    if missing:
        raise UserError(f"{params} lacks the section {missing[0]}. `paddleline sync` adds it.")
    keys = _missing_keys(read_document(params))
    if keys:
        raise UserError(f"{params} lacks {'.'.join(keys[-1])}. `paddleline sync` adds it.")


def migrate(params: Path, defaults: Path) -> bool:
    """Add what is missing, as `defaults` has it, and return whether anything was.

    The user's text stays as it is, unless its style leaves no safe place for the additions. Then
    the same values and comments are laid out anew.
    """
    document = read_document(params)
    sections = missing_sections(params)
    keys = [(*own, ADDED_KEYS[own]) for own in _missing_keys(document)]
    report = document.get("report") if isinstance(document, dict) else None
    if isinstance(report, dict) and report and "latency_of" not in report:
        # A limit from before there was this key was on the network.
        keys.append(("report", "latency_of", "network" if report.get("max_latency_ms") else "file"))
    if not sections and not keys:
        return False
    text = read_limited(params)
    # From the end, so that the places of the earlier sections hold.
    for name, key, value in sorted(keys, key=lambda own: document.lc.key(own[0]), reverse=True):
        text = _with_key(text, document[name], f"{key}: {value}")
        document[name][key] = value
    if sections:
        text = _with_sections(text, sections, defaults)
        document.update({name: read_document(defaults)[name] for name in sections})
    if _reads_as(text, document):
        params.write_bytes(text)
    else:
        write_document(document, params)
    return True


def _missing_keys(document: Any) -> list[tuple[str, str]]:
    sections = document if isinstance(document, dict) else {}
    filled = {name for name, own in sections.items() if isinstance(own, dict) and own}
    return [(name, key) for name, key in ADDED_KEYS if name in filled and key not in sections[name]]


def _with_key(text: bytes, section: CommentedMap, entry: str) -> bytes:
    """Where the section's first key was."""
    line, column = section.lc.key(next(iter(section)))
    lines = text.splitlines(keepends=True)
    ending = b"\r\n" if lines[line].endswith(b"\r\n") else b"\n"
    separator = b", " if section.fa.flow_style() else ending + b" " * column
    lines[line] = lines[line][:column] + entry.encode() + separator + lines[line][column:]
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
