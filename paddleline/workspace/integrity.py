"""Finds results that were restored from a damaged cache file. DVC trusts its cache blindly."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from paddleline.data.filenames import is_litter
from paddleline.errors import UserError

RESULTS = Path("results")
_VERIFIED = Path(".paddleline/verified")


def require_intact(results: Iterable[Path]) -> None:
    """Raise if a file is damaged, after removing it and its cache file so that it is made anew."""
    files = [file for path in results for file in (path, *path.rglob("*")) if file.is_file()]
    damaged = []
    for file in files:
        if not is_litter(file.name) and _discard_if_damaged(file):
            damaged.append(file)
    if damaged:
        raise UserError(
            f"{', '.join(map(str, damaged))} came from a damaged cache file. Both are now "
            "removed. Run again to make it anew, or `dvc pull` first if a remote has it."
        )


def _discard_if_damaged(file: Path) -> bool:
    """Return whether the file was discarded. An intact one is marked, so it is hashed only once."""
    status = file.stat()
    mark = _VERIFIED / f"{status.st_ino}-{status.st_mtime_ns}-{status.st_size}"
    if mark.exists():
        return False
    origins = _damaged_origins(_md5(file), status.st_size)
    if origins:
        for path in (file, *origins):
            path.unlink(missing_ok=True)
        return True
    _VERIFIED.mkdir(parents=True, exist_ok=True)
    mark.touch()
    return False


def _damaged_origins(digest: str, size: int) -> list[Path]:
    """Return the cache files that have this content, but are named after another hash."""
    if (_cache() / digest[:2] / digest[2:]).exists():
        return []
    same_size = (entry for entry in _cache().glob("*/*") if entry.stat().st_size == size)
    return [entry for entry in same_size if _md5(entry) == digest]


@cache
def _cache() -> Path:
    from dvc.config import Config  # slow to import

    return Path(Config.from_cwd()["cache"].get("dir", ".dvc/cache"), "files", "md5")


def _md5(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
