"""Finds results that were restored from a damaged cache file. DVC trusts its cache blindly."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from paddleline.errors import UserError
from paddleline.sources.filenames import is_litter

RESULTS = Path("results")
_VERIFIED = Path(".paddleline/verified")


def require_intact(results: Iterable[Path]) -> None:
    """A damaged file is removed here and from the cache, so that the next run makes it again."""
    files = [file for path in results for file in (path, *path.rglob("*")) if file.is_file()]
    if damaged := [file for file in files if not is_litter(file.name) and _discarded(file)]:
        raise UserError(
            f"{', '.join(map(str, damaged))} came from a damaged cache file. Both are now "
            "removed. Run again to make it anew, or `dvc pull` first if a remote has it."
        )


def _discarded(file: Path) -> bool:
    status = file.stat()
    mark = _VERIFIED / f"{status.st_ino}-{status.st_mtime_ns}-{status.st_size}"
    if mark.exists():
        return False
    digest = _md5(file)
    # The cache names a file by its hash, so a whole one is there under its own.
    if not (_cache() / digest[:2] / digest[2:]).exists():
        alike = (entry for entry in _cache().glob("*/*") if entry.stat().st_size == status.st_size)
        if origins := [entry for entry in alike if _md5(entry) == digest]:
            for path in (file, *origins):
                path.unlink(missing_ok=True)
            return True
    _VERIFIED.mkdir(parents=True, exist_ok=True)
    mark.touch()
    return False


@cache
def _cache() -> Path:
    from dvc.config import Config  # slow to import

    return Path(Config.from_cwd()["cache"].get("dir", ".dvc/cache"), "files", "md5")


def _md5(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
