"""Keeps two runs apart. A lock ends with its process, however that ends."""

import fcntl
import hashlib
import os
from functools import cache
from pathlib import Path

LOCKS = Path(".paddleline/locks")


@cache
def claim(purpose: str) -> bool:
    """Whether this process has the lock, which it then keeps."""
    LOCKS.mkdir(parents=True, exist_ok=True)
    name = hashlib.sha256(purpose.encode()).hexdigest()[:16]
    descriptor = os.open(LOCKS / name, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
