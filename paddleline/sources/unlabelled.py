"""Reads a folder or an archive of samples that have no labels."""

from collections.abc import Callable, Container
from pathlib import Path
from typing import TypeVar

from paddleline.console import console, warn
from paddleline.data.files import SampleFiles
from paddleline.data.pack import digest_of
from paddleline.errors import BadInput, UserError
from paddleline.sources.gathered import gathered
from paddleline.sources.source import open_source

T = TypeVar("T")


def new_samples(
    path: Path, setting: str, files: SampleFiles, known: Container[bytes], use: Callable[[bytes], T]
) -> dict[bytes, T]:
    """By digest, what `use` makes of each sample that is not `known`. It may raise `BadInput`."""
    source = gathered(open_source(path, samples=files))
    names = sorted(filter(files.may_be, source.names), key=source.position)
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
