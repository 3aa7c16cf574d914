"""Copies of a user's files, within a folder that is to be labelled."""

import os
from collections.abc import Sequence
from pathlib import Path

from paddleline.outputs import IMAGES, OutputFolder


def names_of_copies(files: Sequence[Path]) -> list[str]:
    """Their subfolders mirror those of the files."""
    located = [file.parent.resolve() / file.name for file in files]
    root = os.path.commonpath([file.parent for file in located])
    return [f"{IMAGES}/{file.relative_to(root).as_posix()}" for file in located]


def copy_samples(files: Sequence[Path], out: OutputFolder) -> list[str]:
    """A sample may be a folder of frames."""
    names = names_of_copies(files)
    for name, file in zip(names, files, strict=True):
        inner = {f"{name}/{own.name}": own for own in file.glob("*") if own.is_file()}
        for copy, original in (inner or {name: file}).items():
            out.write(copy, original.read_bytes())
    return names
