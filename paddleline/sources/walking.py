"""The files that a command's arguments stand for."""

from collections.abc import Iterator
from pathlib import Path

from paddleline.data.files import SampleFiles
from paddleline.errors import UserError
from paddleline.sources.filenames import is_litter


def sample_files(paths: list[Path], kind: SampleFiles) -> list[Path]:
    """The files as they are, and the samples in the folders."""
    files: list[Path] = []
    for path in paths:
        files += _samples_in(path, kind, frozenset()) if path.is_dir() else [path]
    if not files:
        raise UserError(f"There are no {kind.noun}s in {', '.join(map(str, paths))}.")
    return files


def _samples_in(folder: Path, kind: SampleFiles, ancestors: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in ancestors:  # a link back up the tree
        return
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        yield folder  # whose reading will report the cause
        return
    if kind.are_one and kind.are_one([own.name for own in entries if not is_litter(own.name)]):
        yield folder
        return
    for entry in entries:
        if is_litter(entry.name):
            continue
        if entry.is_dir():
            yield from _samples_in(entry, kind, ancestors | {real})
        elif kind.may_be(entry.name) and (entry.is_file() or not entry.exists()):
            yield entry
