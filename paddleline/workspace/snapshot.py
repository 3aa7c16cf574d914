"""A cheap record of files, to tell afterwards whether any of them changed."""

import os
from collections.abc import Iterable
from pathlib import Path

from paddleline.data.filenames import is_litter


def snapshot(paths: Iterable[Path]) -> dict[str, int]:
    """For each path, a hash of the names, sizes and times of the files under it."""
    return {str(path): _fingerprint(str(path)) for path in paths}


def _fingerprint(path: str) -> int:
    try:
        with os.scandir(path) as entries:
            kept = [entry for entry in entries if not is_litter(entry.name)]
    except NotADirectoryError:
        status = os.stat(path)
        return hash((path, status.st_size, status.st_mtime_ns))
    except OSError:
        return 0
    total = 0
    for entry in kept:
        is_linked_folder = entry.is_symlink() and os.path.isdir(entry.path)
        if not is_linked_folder:
            total += _fingerprint(entry.path)
    return total
