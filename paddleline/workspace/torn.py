"""DVC rewrites two files in place, so a kill can leave them torn, and then it refuses to start."""

import json
from pathlib import Path

from dvc.dvcfile import LOCK_FILE, Lockfile
from dvc.repo import Repo
from dvc.rwlock import RWLOCK_FILE
from dvc.utils.strictyaml import YAMLSyntaxError, YAMLValidationError

from paddleline.console import warn

KEPT = Path(".paddleline/torn")
_RWLOCK = Path(".dvc/tmp", RWLOCK_FILE)


def torn_files() -> list[Path]:
    """Return those that DVC cannot read. Both can be deleted: results return from the cache."""
    torn = []
    with Repo() as repo, repo.lock:  # or a running DVC might be halfway through a write
        try:
            Lockfile(repo, LOCK_FILE).load()
        except (YAMLSyntaxError, YAMLValidationError):
            torn.append(Path(LOCK_FILE))
        try:
            if _RWLOCK.exists():
                json.loads(_RWLOCK.read_bytes())
        except ValueError:
            torn.append(_RWLOCK)
    return torn


def set_aside_torn_files() -> bool:
    """Move torn files out of DVC's way. Return whether there were any."""
    torn = torn_files()
    for file in torn:
        KEPT.mkdir(parents=True, exist_ok=True)
        file.replace(KEPT / file.name)
        warn(f"{file} was damaged, and is now in {KEPT}. Finished results return from the cache.")
    return bool(torn)
