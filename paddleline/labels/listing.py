"""A data set as its owner describes it, before any image is opened."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from paddleline.errors import UserError
from paddleline.sources.filenames import Split
from paddleline.sources.text import some


class Unclear(UserError):
    """The data could be read in several ways. The message gives the setting that settles it."""


@dataclass(slots=True)
class Entry:
    file: str  # a name in the source
    labels: tuple[str, ...]
    split: Split | None = None
    group: str | None = None  # entries of one group stay in one split
    listed_in: str | None = None
    line: int | None = None


@dataclass(frozen=True, slots=True)
class Problem:
    kind: str
    file: str | None
    line: int | None
    message: str
    other: str | None = None  # the file that it is a copy of

    @classmethod
    def of(cls, entry: Entry, kind: str, cause: str, other: str | None = None) -> "Problem":
        place = f"{entry.listed_in}:{entry.line}: " if entry.listed_in else ""
        return cls(kind, entry.file, entry.line, f"{place}{entry.file}: {cause}", other)

    @classmethod
    def of_file(cls, file: str, kind: str, cause: str) -> "Problem":
        return cls(kind, file, None, f"{file}: {cause}")

    @classmethod
    def of_encoding(cls, file: str, encoding: str, example: str, setting: str) -> "Problem":
        cause = f"not UTF-8, so {encoding} is a guess. If {example} is garbled, set {setting}"
        return cls.of_file(file, "guessed_encoding", cause)


@dataclass
class Listing:
    """One reading of a source."""

    layout: str
    entries: list[Entry] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)  # what was inferred, a line each
    doubts: list[str] = field(default_factory=list)  # what counts against it, with the remedy
    unusable: list[Problem] = field(default_factory=list)  # meant as samples, and left out
    remarks: list[Problem] = field(default_factory=list)
    declared_classes: list[str] | None = None  # from a class-name file, which fixes the ids
    empty_folders: list[str] = field(default_factory=list)
    label_files: list[Path] = field(default_factory=list)
    multi_label: bool = False

    def classes(self) -> list[str]:
        """One class map for all splits."""
        return self.declared_classes or in_class_order({n for e in self.entries for n in e.labels})

    @property
    def is_plausible(self) -> bool:
        return not self.doubts and len(self.classes()) > 1

    def description(self) -> Iterator[str]:
        yield from self.facts
        several = "; an image may have several" if self.multi_label else ""
        yield f"Classes: {some(self.classes()) or 'none'}{several}"
        splits = Counter(entry.split for entry in self.entries)
        given = [f"{splits[s]:,} {s}" for s in ("train", "val", "test") if splits[s]]
        yield f"Splits given: {', '.join(given) or 'none'}"

    def merge_spellings(self) -> None:
        """`Cat`, `cat.` and `cat` are one class. `A` and `a` are not: OCR tells them apart."""
        counts = Counter(name for entry in self.entries for name in entry.labels)
        in_training = {n for e in self.entries if e.split == "train" for n in e.labels}
        usual: dict[str, str] = {}
        for name in sorted(counts, key=lambda n: (n in in_training, counts[n], n), reverse=True):
            usual.setdefault(_essence(name), name)
        respelled = {n: usual[_essence(n)] for n in counts if usual[_essence(n)] != n}
        for odd, name in respelled.items():
            first = next(entry for entry in self.entries if odd in entry.labels)
            self.remarks.append(Problem.of(first, "spelling", f"label {odd} is read as {name}"))
        for entry in self.entries if respelled else ():
            entry.labels = tuple(dict.fromkeys(respelled.get(name, name) for name in entry.labels))


def _essence(name: str) -> str:
    if len(name) == 1:
        return name
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")


def unpadded(name: str) -> str:
    """`007` is 7."""
    return name.lstrip("0") or "0" if name.isdecimal() else name


def in_class_order(names: Iterable[str]) -> list[str]:
    """Alphabetical, except that 2 comes before 10 when all are numbers."""
    ordered = sorted(names)
    if all(name.isdecimal() for name in ordered):
        return sorted(ordered, key=lambda name: (len(unpadded(name)), unpadded(name)))
    return ordered
