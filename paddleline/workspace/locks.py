"""Keeps two runs apart. A lock ends with its process, however that ends."""

import hashlib
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

LOCKS = Path(".paddleline/locks")
_held: list[FileLock] = []  # a lock is released when nothing refers to it


@cache
def claim(purpose: str) -> bool:
    """Try to take the lock for the rest of this process's life. Return whether that succeeded."""
    name = hashlib.sha256(purpose.encode()).hexdigest()[:16]
    # A soft lock is a marker file, which would outlive a killed process.
    lock = FileLock(LOCKS / name, thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    _held.append(lock)
    return True
