"""Reads a folder or an archive of samples that have no labels."""

from collections.abc import Callable, Container, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from paddleline.console import console, warn
from paddleline.data.files import SampleFiles
from paddleline.data.pack import digest_of
from paddleline.errors import BadInput, UserError
from paddleline.sources.gathered import gathered
from paddleline.sources.source import Source, open_source

T = TypeVar("T")


def new_samples(
    path: Path, setting: str, files: SampleFiles, known: Container[bytes], use: Callable[[bytes], T]
) -> dict[bytes, T]:
    """By digest, what `use` makes of each sample that is not `known`. It may raise `BadInput`."""
    source, names = _listed(path, files)
    found: dict[bytes, T] = {}
    for name in names:
        try:
            data = source.read(name)
            digest = digest_of(data)
            if digest not in known and digest not in found:
                found[digest] = use(data)
        except (BadInput, OSError) as error:
            warn(f"{setting}: {name} is left out: {error}")
    if not found:
        raise UserError(f"{setting} holds no usable {files.noun} that the labelled data lacks.")
    console.print(f"{setting}: {len(found):,} of its {len(names):,} {files.noun}s are new.")
    return found


def each_sample(
    path: Path, files: SampleFiles, digests: Iterable[bytes]
) -> Iterator[tuple[bytes, bytes]]:
    """Read those that `new_samples` found once more, so that they need not all stay in memory."""
    source, names = _listed(path, files)
    wanted = set(digests)
    for name in names:
        try:
            data = source.read(name)
        except (BadInput, OSError):  # which it has reported
            continue
        digest = digest_of(data)
        if digest in wanted:
            wanted.remove(digest)
            yield digest, data


def _listed(path: Path, files: SampleFiles) -> tuple[Source, list[str]]:
    source = gathered(open_source(path, samples=files))
    return source, sorted(filter(files.may_be, source.names), key=source.position)
