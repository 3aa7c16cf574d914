"""Tells whether inputs have changed: during a stage, and within linked folders, which DVC skips."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from paddleline.config.section import INPUT_KEYS
from paddleline.sources.filenames import is_litter

_MEMO = Path(".paddleline/links.json")


def walk(top: str | Path) -> Iterator[tuple[str, bool]]:
    """Each file at or under `top`, and whether a link to a folder leads to it."""
    if not os.path.isdir(top):
        yield str(top), False
        return
    pending: list[tuple[str, frozenset[str], bool]] = [(str(top), frozenset(), False)]
    while pending:
        folder, ancestors, is_linked = pending.pop()
        real = os.path.realpath(folder)
        if real in ancestors:  # a link back up the tree
            continue
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                if is_litter(entry.name):
                    continue
                if os.path.isdir(entry.path) if entry.is_symlink() else entry.is_dir():
                    pending.append(
                        (entry.path, ancestors | {real}, is_linked or entry.is_symlink())
                    )
                else:
                    yield entry.path, is_linked


def _inputs(params: Any) -> Iterator[str]:
    for key in INPUT_KEYS:
        with suppress(KeyError, TypeError):
            yield os.fspath(reduce(getitem, key.split("."), params))


def hash_of_linked_inputs(params: Any) -> str:
    """A hash of the names and contents of the files in linked folders."""
    known = {}
    with suppress(OSError, ValueError):
        known = json.loads(_MEMO.read_bytes())
    digests = {}
    state = hashlib.sha256()
    for top in sorted(set(map(os.path.abspath, _inputs(params)))):
        for file in (file for file, is_linked in walk(top) if is_linked and os.path.isfile(file)):
            with suppress(OSError), open(file, "rb") as stream:
                status = os.stat(file)  # as DVC knows an unchanged file
                key = f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
                digests[key] = known.get(key) or hashlib.file_digest(stream, "sha256").hexdigest()
                state.update(ascii((os.path.relpath(file, top), digests[key])).encode())
    _MEMO.parent.mkdir(exist_ok=True)
    _MEMO.write_text(json.dumps(digests))
    return f"{state.hexdigest()}\n"


def snapshot(paths: Iterable[Path]) -> dict[str, int]:
    """For each path, a hash of the names, sizes and times of the files under it."""
    return {str(path): _fingerprint(path) for path in paths}


def _fingerprint(path: Path) -> int:
    total = 0
    for file, _ in walk(path):
        with suppress(OSError):
            status = os.stat(file)
            total += hash((file, status.st_size, status.st_mtime_ns))
    return total
