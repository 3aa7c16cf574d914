"""A data set as its owner describes it, before any sample is opened."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from paddleline.data.names import class_finder, some, spelling_key, unpadded
from paddleline.errors import UserError
from paddleline.labels.params import setting
from paddleline.sources.filenames import Split
from paddleline.sources.source import Source

# The kinds of problem that make a score too high.
LEAK = "leak"
SAME_SCENE = "same_scene"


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

    def within(self, folder: str) -> "Problem":
        file = self.file and folder + self.file
        return replace(self, file=file, message=f"{folder}: {self.message}", other=None)

    @classmethod
    def of_encoding(cls, file: str, encoding: str, example: str, setting: str) -> "Problem":
        cause = f"not UTF-8, so {encoding} is a guess. If {example} is garbled, set {setting}"
        return cls.of_file(file, "guessed_encoding", cause)


@dataclass
class Listing:
    """The samples, labels and splits that result from reading a source in one layout."""

    # A subclass's fields that are dicts by an entry's file. None: it takes in no other listing.
    by_file: ClassVar[tuple[str, ...] | None] = ()

    layout: str
    source: Source
    entries: list[Entry] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)  # what was inferred, a line each
    doubts: list[str] = field(default_factory=list)  # signs of a wrong layout, with remedies
    unusable: list[Problem] = field(default_factory=list)  # meant as samples, and left out
    remarks: list[Problem] = field(default_factory=list)
    declared_classes: list[str] | None = None  # from a class-name file, which fixes the ids
    empty_folders: list[str] = field(default_factory=list)
    label_files: list[Path] = field(default_factory=list)
    multi_label: bool = False

    def classes(self) -> list[str]:
        """One class map for all splits."""
        if self.declared_classes:
            return self.declared_classes
        return in_class_order({name for entry in self.entries for name in entry.labels})

    @property
    def is_plausible(self) -> bool:
        return not self.doubts and len(self.classes()) > 1

    def description(self) -> Iterator[str]:
        yield from self.facts
        several = "; a sample may have several" if self.multi_label else ""
        if self.classes():  # of masks, they are not known yet
            yield f"Classes: {some(self.classes())}{several}"
        splits = Counter(entry.split for entry in self.entries)
        given = [f"{splits[s]:,} {s}" for s in ("train", "val", "test") if splits[s]]
        yield f"Splits given: {', '.join(given) or 'none'}"

    def take_in(self, batch: "Listing", prefix: str) -> None:
        """The samples of a batch that was added, whose names get this prefix."""
        if self.by_file is None or type(batch) is not type(self):
            raise UserError(
                f"{prefix} cannot be read together with the data, as one of them has its labels "
                "in mask files. Put its files into the data's own folders."
            )
        named = class_finder(self.classes())
        new = [name for name in batch.classes() if not named(name)]
        if self.declared_classes:
            self.declared_classes = [*self.declared_classes, *new]
        for entry in batch.entries:
            labels = tuple(dict.fromkeys(named(name) or name for name in entry.labels))
            self.entries.append(replace(entry, file=prefix + entry.file, labels=labels))
        for field_name in self.by_file:
            own = getattr(batch, field_name).items()
            getattr(self, field_name).update({prefix + file: value for file, value in own})
        self.multi_label |= batch.multi_label
        for problems, theirs in ((self.unusable, batch.unusable), (self.remarks, batch.remarks)):
            problems += [own.within(prefix) for own in theirs]
        news = f", with the new classes {some(new)}" if new else ""
        self.facts.append(f"Added: {len(batch.entries):,} from {prefix}{news}")

    def source_problems(self) -> Iterator[Problem]:
        if self.source.guessed:
            name, encoding = self.source.guessed
            yield Problem.of_encoding(name, encoding, "its name", setting("name_encoding"))
        for name, cause in sorted(self.source.skipped.items()):
            yield Problem.of_file(name, "skipped", cause)

    def declare_classes(self, classes: list[str]) -> None:
        """Give the classes this order and spelling. Some may have no samples."""
        named = class_finder(classes)
        used = {name for entry in self.entries for name in entry.labels}
        unknown = sorted(name for name in used if not named(name))
        if unknown:
            raise UserError(f"prepare.classes lacks {some(unknown)}, which the data has.")
        for entry in self.entries:
            entry.labels = tuple(dict.fromkeys(named(name) or name for name in entry.labels))
        self.declared_classes = classes

    def merge_spellings(self) -> None:
        """`Cat`, `cat.` and `cat` are one class. `A` and `a` are not: OCR tells them apart."""
        respelled = _respellings(self.entries)
        if not respelled:
            return
        for variant, name in respelled.items():
            first = next(entry for entry in self.entries if variant in entry.labels)
            self.remarks.append(Problem.of(first, "spelling", f"label {variant} is read as {name}"))
        for entry in self.entries:
            entry.labels = tuple(dict.fromkeys(respelled.get(name, name) for name in entry.labels))


def _respellings(entries: list[Entry]) -> dict[str, str]:
    """Map each variant of a label to its usual spelling: the commonest, preferably in train."""
    counts = Counter(name for entry in entries for name in entry.labels)
    in_training = {name for entry in entries if entry.split == "train" for name in entry.labels}

    def preference(name: str) -> tuple[bool, int, str]:
        return name in in_training, counts[name], name

    by_key: dict[str, str] = {}
    for name in sorted(counts, key=preference, reverse=True):
        by_key.setdefault(spelling_key(name), name)
    usual = {name: by_key[spelling_key(name)] for name in counts}
    return {name: spelling for name, spelling in usual.items() if spelling != name}


def in_class_order(names: Iterable[str]) -> list[str]:
    """Alphabetical, except that 2 comes before 10 when all are numbers."""
    ordered = sorted(names)
    if all(name.isdecimal() for name in ordered):
        return sorted(ordered, key=lambda name: (len(unpadded(name)), unpadded(name)))
    return ordered
