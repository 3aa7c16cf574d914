"""A data set as its owner describes it, before any image is opened."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from paddleline.data.filenames import Split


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


@dataclass
class Listing:
    entries: list[Entry] = field(default_factory=list)
    unusable: list[Problem] = field(default_factory=list)  # meant as samples, and left out
    remarks: list[Problem] = field(default_factory=list)
    declared_classes: list[str] | None = None  # from a class-name file, which fixes the ids
    empty_folders: list[str] = field(default_factory=list)
    multi_label: bool = False

    def classes(self) -> list[str]:
        """One class map for all splits."""
        return self.declared_classes or in_class_order({n for e in self.entries for n in e.labels})

    def merge_spellings(self) -> None:
        """`Cat` and `cat` are one class. Single letters are not: they are what OCR tells apart."""
        counts = Counter(name for entry in self.entries for name in entry.labels)
        in_training = {n for e in self.entries if e.split == "train" for n in e.labels}
        usual: dict[str, str] = {}
        for name in sorted(counts, key=lambda n: (n in in_training, counts[n], n), reverse=True):
            usual.setdefault(name.casefold(), name)
        respelled = {
            n: usual[n.casefold()] for n in counts if len(n) > 1 and usual[n.casefold()] != n
        }
        for odd, name in respelled.items():
            first = next(entry for entry in self.entries if odd in entry.labels)
            self.remarks.append(Problem.of(first, "spelling", f"label {odd} is read as {name}"))
        for entry in self.entries if respelled else ():
            entry.labels = tuple(respelled.get(name, name) for name in entry.labels)


def in_class_order(names: Iterable[str]) -> list[str]:
    """Alphabetical, except that 2 comes before 10 when all are numbers."""
    ordered = sorted(names)
    return sorted(ordered, key=int) if all(name.isdecimal() for name in ordered) else ordered
