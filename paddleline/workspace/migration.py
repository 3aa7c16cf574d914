"""Brings an earlier release's params.yaml forward. DVC needs every key that dvc.yaml names."""

from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from ruamel.yaml import CommentedMap

from paddleline.config.yaml_limits import YamlFault, load_yaml
from paddleline.errors import UserError
from paddleline.workspace.documents import as_text, read_document, read_limited, write_document
from paddleline.workspace.params import has_key, task_in
from paddleline.workspace.recipes import apply_settings
from paddleline.workspace.template import READ_BY_DVC, bare_params


def require_migrated(params: Path) -> None:
    missing = _missing(read_document(params))
    if missing:
        raise UserError(f"{params} lacks {'.'.join(missing[0])}. `paddleline sync` adds it.")


def migrate(params: Path) -> bool:
    """Add the keys that dvc.yaml reads, at their defaults, and return whether any was missing.

    The user's text stays as it is, unless its style leaves no safe place for the additions. Then
    the same values and comments are laid out anew.
    """
    document = read_document(params)
    missing = _missing(document)
    if not missing:
        return False
    defaults = bare_params(task_in(document, params.name))
    if has_key(document, ("report", "max_latency_ms")) and document["report"]["max_latency_ms"]:
        defaults["report"]["latency_of"] = "network"  # what a limit meant before there was that key
    text = read_limited(params)
    in_sections = [keys for keys in missing if document.get(keys[0]) and len(keys) == 2]
    # From the end, so that the places of the earlier sections hold.
    for name, key in sorted(in_sections, key=lambda keys: document.lc.key(keys[0]), reverse=True):
        entry = as_text(CommentedMap({key: defaults[name][key]})).strip()
        text = _with_key(text, document[name], entry)
    absent = dict.fromkeys(keys[0] for keys in missing if keys[0] not in document)
    new_sections = CommentedMap({name: defaults[name] for name in absent})
    if new_sections:
        text = text.rstrip().removesuffix(b"\n...") + f"\n\n{as_text(new_sections)}".encode()
    document.update(new_sections)
    apply_settings(document, {".".join(keys): reduce(getitem, keys, defaults) for keys in missing})
    if _reads_as(text, document):
        params.write_bytes(text)
    else:
        write_document(document, params)
    return True


def _missing(document: Any) -> list[list[str]]:
    """A file that is no mapping of sections is left for the check of the params to describe."""
    if not isinstance(document, dict):
        return []
    wanted = [key.split(".") for key in READ_BY_DVC]
    in_sections = [keys for keys in wanted if isinstance(document.get(keys[0], {}), dict)]
    return [keys for keys in in_sections if not has_key(document, keys)]


def _with_key(text: bytes, section: CommentedMap, entry: str) -> bytes:
    """Where the section's first key was."""
    line, column = section.lc.key(next(iter(section)))
    lines = text.splitlines(keepends=True)
    ending = b"\r\n" if lines[line].endswith(b"\r\n") else b"\n"
    separator = b", " if section.fa.flow_style() else ending + b" " * column
    lines[line] = lines[line][:column] + entry.encode() + separator + lines[line][column:]
    return b"".join(lines)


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
