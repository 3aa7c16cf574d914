"""Batches of labelled samples that were added to a data set, each in a folder of its own."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

from paddleline.sources.filenames import is_litter
from paddleline.sources.source import Source

SAMPLES = "samples"  # in a batch: its source, which is a folder or a file with this stem
LABELS = "labels"  # likewise, any labels that lie outside the source


class Batch(NamedTuple):
    prefix: str  # of its samples' names
    source: Path
    labels: Path | None


def batches_in(added: Path) -> Iterator[Batch]:
    for folder in sorted(own for own in added.iterdir() if not is_litter(own.name)):
        inner = {own.name.partition(".")[0]: own for own in folder.glob("*")}
        is_ours = SAMPLES in inner and inner.keys() <= {SAMPLES, LABELS}
        paths = (inner[SAMPLES], inner.get(LABELS)) if is_ours else (folder, None)
        yield Batch(f"{added.name}/{folder.name}/", *paths)


class Joined(Source):
    """A source, and others whose files' names have a prefix."""

    def __init__(self, main: Source, others: dict[str, Source]) -> None:
        super().__init__(main.path, main.name_encoding, main.samples)
        self._parts = {**others, "": main}

    @cached_property
    def names(self) -> list[str]:
        return [prefix + name for prefix, part in self._parts.items() for name in part.names]

    def has(self, name: str) -> bool:
        part, own = self._located(name)
        return part.has(own)

    def size(self, name: str) -> int:
        part, own = self._located(name)
        return part.size(own)

    def position(self, name: str) -> int:
        part, own = self._located(name)
        return part.position(own)

    def open(self, name: str) -> AbstractContextManager[IO[bytes]]:
        part, own = self._located(name)
        return part.open(own)

    def read(self, name: str, limit: int | None = None) -> bytes:
        part, own = self._located(name)
        return part.read(own, limit)

    def _located(self, name: str) -> tuple[Source, str]:
        prefix = next(filter(name.startswith, self._parts))
        return self._parts[prefix], name.removeprefix(prefix)
