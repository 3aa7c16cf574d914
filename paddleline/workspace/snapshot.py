"""A cheap record of files, to tell afterwards whether any of them changed."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from paddleline.workspace.links import walk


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
