"""The prepared data set: its classes, and each usable sample with its target and split."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from paddleline.data.samplers import NO_FOLD
from paddleline.sources.filenames import Split


class Sample(NamedTuple):
    file: str
    digest: bytes
    split: Split
    labels: Any  # the task's target, as JSON holds it. A list is read back as a tuple.


@dataclass(frozen=True)
class Manifest:
    task: str
    classes: list[str]
    samples: list[Sample]
    name_encoding: str | None = None  # as the user set it, to find the files by
    # By digest, for samples that are no files of their own, such as the rows of a table.
    contents: Mapping[bytes, str] = field(default_factory=dict)
    found: Mapping[str, Any] = field(default_factory=dict)  # of the preprocessing, from the data
    folds: Sequence[int] = ()  # by training sample, if the data is cross-validated

    def of_split(self, split: str) -> list[Sample]:
        """In the order of its rows. Under cross-validation, val is the part of train in folds."""
        if self.folds and split == "val":
            pairs = zip(self.of_split("train"), self.folds, strict=True)
            return [sample for sample, fold in pairs if fold != NO_FOLD]
        return [sample for sample in self.samples if sample.split == split]

    def files(self, split: str) -> list[str]:
        return [sample.file for sample in self.of_split(split)]


def write_manifest(
    path: Path,
    task: str,
    classes: list[str],
    samples: Iterable[Sample],
    name_encoding: str | None = None,
    contents: Mapping[bytes, str] | None = None,
    found: Mapping[str, Any] | None = None,
    folds: Sequence[int] = (),
) -> None:
    """JSON lines: a heading, then one line per sample."""
    heading: dict[str, Any] = {"task": task, "classes": classes}
    if name_encoding:
        heading["name_encoding"] = name_encoding
    if found:
        heading["found"] = found
    if folds:
        heading["folds"] = folds
    with path.open("w") as file:
        print(json.dumps(heading), file=file)
        for name, digest, split, labels in samples:
            content = [contents[digest]] if contents else []
            file.write(f"{json.dumps([name, digest.hex(), split, labels, *content])}\n")


def read_manifest(path: Path) -> Manifest:
    with path.open() as file:
        heading = json.loads(next(file))
        samples = []
        contents = {}
        for row in map(json.loads, file):
            samples.append(_sample(*row[:4]))
            if row[4:]:
                contents[samples[-1].digest] = row[4]
    encoding = heading.get("name_encoding")
    found, folds = heading.get("found", {}), heading.get("folds", ())
    return Manifest(heading["task"], heading["classes"], samples, encoding, contents, found, folds)


def _sample(file: str, digest: str, split: Split, labels: Any) -> Sample:
    target = tuple(labels) if isinstance(labels, list) else labels
    return Sample(file, bytes.fromhex(digest), split, target)
