"""The prepared data set: its classes, and each usable image with its labels and split."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from paddleline.data.filenames import Split


class Sample(NamedTuple):
    file: str
    digest: bytes
    split: Split
    labels: tuple[int, ...]


@dataclass(frozen=True)
class Manifest:
    task: str
    classes: list[str]
    samples: list[Sample]
    name_encoding: str | None = None  # as the user set it, to find the files by


def write_manifest(
    path: Path,
    task: str,
    classes: list[str],
    samples: Iterable[Sample],
    name_encoding: str | None = None,
) -> None:
    """JSON lines: a heading, then one line per image."""
    heading = {"task": task, "classes": classes}
    if name_encoding:
        heading["name_encoding"] = name_encoding
    with path.open("w") as file:
        print(json.dumps(heading), file=file)
        for name, digest, split, labels in samples:
            file.write(f"{json.dumps([name, digest.hex(), split, labels])}\n")


def read_manifest(path: Path) -> Manifest:
    with path.open() as file:
        heading = json.loads(next(file))
        rows = map(json.loads, file)
        samples = [
            Sample(f, bytes.fromhex(d), split, tuple(labels)) for f, d, split, labels in rows
        ]
    return Manifest(heading["task"], heading["classes"], samples, heading.get("name_encoding"))
