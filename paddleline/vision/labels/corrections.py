"""A user's corrections to labels: a table that overlays the source, and leaves it untouched."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from paddleline.data.names import class_finder
from paddleline.errors import LineError, UserError
from paddleline.labels.doubts import CORRECTION, DROP, NO_CLASS, SEPARATOR, as_cell
from paddleline.labels.grid import Row
from paddleline.labels.listing import Entry, Listing, Problem
from paddleline.sources.source import Folder, Source
from paddleline.spreadsheet import from_text
from paddleline.vision.labels.images import Images, folded, plain_path
from paddleline.vision.labels.params import ReadingParams
from paddleline.vision.labels.tables.table import Table, parse_table, read_label_file

Labels = tuple[str, ...]


@dataclass
class Corrections:
    labels: dict[str, Labels | None] = field(default_factory=dict)  # by file; None drops it
    remarks: list[Problem] = field(default_factory=list)

    def drops(self, file: str | None) -> bool:
        return file in self.labels and self.labels[file] is None

    def apply(self, entry: Entry) -> None:
        labels = self.labels.get(entry.file)
        if labels is not None:
            entry.labels = labels

    def description(self) -> Iterator[str]:
        dropped = sum(map(self.drops, self.labels))
        if self.labels:
            yield f"Corrections: {len(self.labels) - dropped:,} relabelled, {dropped:,} dropped"


def read_corrections(path: Path, source: Source, listing: Listing) -> Corrections:
    images = Images(source)
    if path.resolve().is_relative_to(source.path.resolve()):
        raise UserError(f"{path} lies within the data, like a label file. Keep it elsewhere.")
    data = read_label_file(Folder(path.parent), path.name)
    table = parse_table(data, path.name, images, ReadingParams())
    if not table or not table.rows:
        raise UserError(f"{path} names no {images.noun}s. It needs columns file and {CORRECTION}.")
    corrections = _Reader(table, listing).read()
    if len(corrections.remarks) == len(table.rows):
        raise UserError(f"{corrections.remarks[0].message}, nor is any other that it names.")
    if not corrections.labels:
        cause = f"it changes nothing. Write a class, or {DROP}, in the column {CORRECTION}"
        corrections.remarks.append(Problem.of_file(path.name, "correction", cause))
    return corrections


class _Reader:
    def __init__(self, table: Table, listing: Listing) -> None:
        self._table = table
        self._listing = listing
        self._classes = listing.classes()
        self._class_named = class_finder(self._classes)
        self._entries = {entry.file: entry for entry in listing.entries}
        self._files = {folded(file): file for file in self._entries}
        keys = [table.key(column) for column in range(len(table.header))]
        self._column = self._correction_column(keys)
        has_both = CORRECTION in keys and "label" in keys
        self._former = keys.index("label") if has_both else None

    def read(self) -> Corrections:
        found = Corrections()
        untouched = []
        for row in self._table.rows:
            written = from_text(row.cell(self._table.image))
            file = written if written in self._entries else self._file_named(written)
            if not file:
                cause = f"{self._table.name}:{row.line}: {written} is not among the labelled files"
                found.remarks.append(Problem("correction", written, row.line, cause))
            elif row.cell(self._column):
                labels = self._labels_in(row, self._column)
                if found.labels.setdefault(file, labels) != labels:
                    raise self._fault(row, f"{file} has another correction on an earlier line.")
            else:
                untouched.append((file, row))
        for file, row in untouched:
            if file not in found.labels:
                self._require_unedited(row, self._entries[file].labels)
        return found

    def _correction_column(self, keys: list[str]) -> int:
        """A table of the user's own may have just the files and their labels."""
        width = max(len(keys), len(self._table.values))
        if CORRECTION in keys:
            return keys.index(CORRECTION)
        if width == 2:
            return 1 - self._table.image
        raise UserError(f"{self._table.name} needs a column with the heading {CORRECTION}.")

    def _file_named(self, written: str) -> str | None:
        return self._files.get(folded(plain_path(written).removeprefix("./")))

    def _require_unedited(self, row: Row, labels: Labels) -> None:
        """A user who edits the wrong column must not be ignored."""
        if self._former is None or not row.cell(self._former):
            return
        if set(self._labels_in(row, self._former) or ()) != set(labels):
            cause = f"the label is {row.cell(self._former)}, but the data has {as_cell(labels)}"
            advice = f"Write a new label under {CORRECTION}, or delete the row"
            raise self._fault(row, f"{cause}. {advice}.")

    def _labels_in(self, row: Row, column: int) -> Labels | None:
        cell = from_text(row.cell(column))
        whole = self._class_named(cell)
        if whole:
            return (whole,)
        if cell.lower().strip("()") == DROP:
            return None
        names = [] if cell.lower() == NO_CLASS else cell.split(SEPARATOR)
        labels = tuple(dict.fromkeys(self._known(row, name.strip()) for name in names))
        if len(labels) != 1 and not self._listing.multi_label:
            raise self._fault(row, f"a file of this data has one class, not {cell}.")
        return labels

    def _known(self, row: Row, name: str) -> str:
        found = self._class_named(name)
        if not found:
            nearest = _nearest(name, [*self._classes, DROP])
            advice = "A new class must first be listed in prepare.classes."
            raise self._fault(row, f"there is no class {name}. Did you mean {nearest}? {advice}")
        return found

    def _fault(self, row: Row, cause: str) -> LineError:
        return LineError(self._table.name, row.line, cause)


def _nearest(word: str, choices: Collection[str]) -> str:
    return get_close_matches(word, choices, n=1, cutoff=0)[0]
