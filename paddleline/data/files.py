"""How a task's samples lie on disk."""

from collections.abc import Callable
from typing import IO, NamedTuple


class SampleFiles(NamedTuple):
    """By default any file may be a sample, and is read whole."""

    has_suffix: Callable[[str], bool] = lambda name: False  # the name is surely a sample's
    may_be: Callable[[str], bool] = lambda name: not name.endswith("/")
    read: Callable[[IO[bytes], int], bytes] = lambda file, size: file.read(size)
    noun: str = "sample"


ANY_FILES = SampleFiles()
