"""A source in which some folders count as one file each: a zip of their own files."""

import posixpath
from collections import defaultdict
from contextlib import AbstractContextManager
from functools import cached_property
from io import BytesIO
from typing import IO

from paddleline.data.files import zipped
from paddleline.sources.source import Source


class Gathered(Source):
    def __init__(self, inner: Source) -> None:
        super().__init__(inner.path, inner.name_encoding, inner.samples)
        self._inner = inner
        self.folders = _sample_folders(inner)  # each with its files
        self.skipped = inner.skipped
        self.guessed = inner.guessed

    @cached_property
    def names(self) -> list[str]:
        others = (name for name in self._inner.names if posixpath.dirname(name) not in self.folders)
        return sorted([*others, *self.folders])

    def has(self, name: str) -> bool:
        return name in self.folders or self._inner.has(name)

    def size(self, name: str) -> int:
        if name in self.folders:
            return len(self._zip(name))
        return self._inner.size(name)

    def position(self, name: str) -> int:
        return self._inner.position(self.folders.get(name, [name])[0])

    def open(self, name: str) -> AbstractContextManager[IO[bytes]]:
        return BytesIO(self._zip(name)) if name in self.folders else self._inner.open(name)

    def read(self, name: str, limit: int | None = None) -> bytes:
        return self._zip(name)[:limit] if name in self.folders else self._inner.read(name, limit)

    def _zip(self, folder: str) -> bytes:
        files = sorted(self.folders[folder], key=self._inner.position)
        return zipped({posixpath.basename(file): self._inner.read(file) for file in files})


def gathered(source: Source) -> Source:
    """The source itself, unless some of its folders are samples."""
    if not source.samples.are_one:
        return source
    whole = Gathered(source)
    return whole if whole.folders else source


def _sample_folders(source: Source) -> dict[str, list[str]]:
    assert source.samples.are_one
    files: dict[str, list[str]] = defaultdict(list)
    for name in source.names:
        if not name.endswith("/"):
            files[posixpath.dirname(name)].append(name)
    return {
        folder: own
        for folder, own in files.items()
        if folder and source.samples.are_one(list(map(posixpath.basename, own)))
    }
