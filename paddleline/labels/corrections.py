"""A user's corrections to labels: a table that overlays the source, and leaves it untouched."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from paddleline.config.section import given
from paddleline.data.names import class_finder
from paddleline.errors import LineError, UserError
from paddleline.labels.doubts import CORRECTION, DROP, NO_CLASS, PLACE, SEPARATOR, as_cell
from paddleline.labels.files import LabelFile
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Entry, Listing, Problem
from paddleline.labels.tables.subject import Subject
from paddleline.labels.tables.table import Table, read_table
from paddleline.sources.source import Folder
from paddleline.sources.text import tidy

_TWICE = "{} has another correction on an earlier line."


class Row(NamedTuple):
    """Of the table. Each task reads `correction` in its own way."""

    line: int
    correction: str
    label: str  # as it was when the table was written, if that has the column
    place: str  # within the sample, likewise


Corrector = Callable[[Inspected, list[Row]], None]  # applies a sample's rows to it


@dataclass
class Corrections:
    table: str = ""
    classes: list[str] = field(default_factory=list)
    rows: dict[str, list[Row]] = field(default_factory=dict)  # by file: those that change it
    untouched: dict[str, list[Row]] = field(default_factory=dict)  # of files that none changes
    dropped: set[str] = field(default_factory=set)
    remarks: list[Problem] = field(default_factory=list)

    @cached_property
    def named(self) -> Callable[[str], str | None]:
        return class_finder(self.classes)

    def means_drop(self, cell: str) -> bool:
        return cell.lower().strip("()") == DROP and not self.named(cell)

    def applied(self, samples: list[Inspected], correct: Corrector) -> list[Inspected]:
        """Call it after the splits are drawn, so that no sample moves to another."""
        kept = [sample for sample in samples if sample.entry.file not in self.dropped]
        for sample in kept:
            if sample.entry.file in self.rows:
                correct(sample, self.rows[sample.entry.file])
        return kept

    def still_unusable(self, problems: list[Problem]) -> list[Problem]:
        return [problem for problem in problems if problem.file not in self.dropped]

    def description(self) -> Iterator[str]:
        if self.rows or self.dropped:
            yield f"Corrections: {len(self.rows):,} relabelled, {len(self.dropped):,} dropped"

    def class_in(self, row: Row, name: str) -> str | None:
        """None for no class."""
        found = self.named(name.strip())
        if not found and name.strip().lower() != NO_CLASS:
            (nearest,) = get_close_matches(name, [*self.classes, DROP], n=1, cutoff=0)
            advice = "A new class must first be listed in prepare.classes."
            raise self.fault(row, f"there is no class {name}. Did you mean {nearest}? {advice}")
        return found

    def fault(self, row: Row, cause: str) -> LineError:
        return LineError(self.table, row.line, cause)


class WholeSamples:
    """Applies corrections where a sample as a whole has a class, or several."""

    def __init__(self, corrections: Corrections, listing: Listing) -> None:
        self._corrections = corrections
        self._multi_label = listing.multi_label
        self._labels = {file: self._agreed(file, rows) for file, rows in corrections.rows.items()}
        for entry in listing.entries if corrections.untouched else ():
            for row in corrections.untouched.get(entry.file, ()):
                self._require_unedited(row, entry)

    def __call__(self, sample: Inspected, rows: list[Row]) -> None:
        sample.entry.labels = self._labels[sample.entry.file]

    def _agreed(self, file: str, rows: list[Row]) -> tuple[str, ...]:
        labels = self._labels_in(rows[0], rows[0].correction)
        for row in rows[1:]:
            if self._labels_in(row, row.correction) != labels:
                raise self._corrections.fault(row, _TWICE.format(file))
        return labels

    def _require_unedited(self, row: Row, entry: Entry) -> None:
        """A user who edits the wrong column must not be ignored."""
        is_drop = self._corrections.means_drop(row.label)
        if row.label and (is_drop or set(self._labels_in(row, row.label)) != set(entry.labels)):
            cause = f"the label is {row.label}, but the data has {as_cell(entry.labels)}"
            advice = f"Write a new label under {CORRECTION}, or delete the row"
            raise self._corrections.fault(row, f"{cause}. {advice}.")

    def _labels_in(self, row: Row, cell: str) -> tuple[str, ...]:
        parts = [cell] if self._corrections.named(cell) else cell.split(SEPARATOR)
        names = (self._corrections.class_in(row, part) for part in parts)
        labels = tuple(dict.fromkeys(filter(None, names)))
        if len(labels) != 1 and not self._multi_label:
            raise self._corrections.fault(row, f"a file of this data has one class, not {cell}.")
        return labels


def corrections_for(params: Any, listing: Listing) -> Corrections:
    """`params` is a task's `prepare` section."""
    path = given(params.corrections)
    return read_corrections(path, params.source, listing) if path else Corrections()


def read_corrections(path: Path, source: Path, listing: Listing) -> Corrections:
    if path.resolve().is_relative_to(source.resolve()):
        raise UserError(f"{path} lies within the data, like a label file. Keep it elsewhere.")
    names = [entry.file for entry in listing.entries]
    files = {_folded(name): name for name in names} | {name: name for name in names}

    def file_named(cell: str) -> str | None:
        return files.get(cell) or files.get(_folded(cell))

    subject = Subject([CORRECTION], lambda cells: not any(map(file_named, cells)))
    table = read_table(LabelFile(Folder(path.parent), path.name), subject)
    if not table.rows:
        raise UserError(f"{path} names no files. It needs columns file and {CORRECTION}.")
    found = Corrections(path.name, listing.classes())
    by_file = defaultdict(list)
    for written, row in _rows(table, file_named):
        file = file_named(written)
        if file:
            by_file[file].append(row)
        else:
            cause = f"{path.name}:{row.line}: {written} is not among the labelled files"
            found.remarks.append(Problem("correction", written, row.line, cause))
    if not by_file:
        raise UserError(f"{found.remarks[0].message}, nor is any other that it names.")
    for file, rows in by_file.items():
        filled = [row for row in rows if row.correction]
        drops = [found.means_drop(row.correction) for row in filled]
        if any(drops) and not all(drops):
            raise found.fault(filled[-1], _TWICE.format(file))
        if any(drops):
            found.dropped.add(file)
        else:
            (found.rows if filled else found.untouched)[file] = filled or rows
    if not found.rows and not found.dropped:
        cause = f"it changes nothing. Write a class, or {DROP}, in the column {CORRECTION}"
        found.remarks.append(Problem.of_file(path.name, "correction", cause))
    return found


def _rows(table: Table, file_named: Callable[[str], object]) -> Iterator[tuple[str, Row]]:
    """A table of the user's own may have just the files and their labels."""
    files = max(
        range(table.width), key=lambda c: sum(bool(file_named(r.cell(c))) for r in table.rows)
    )
    columns = [table.with_key([key]) for key in (CORRECTION, "label", PLACE)]
    if columns[0] is None:
        if table.width != 2:
            raise UserError(f"{table.name} needs a column with the heading {CORRECTION}.")
        columns = [1 - files, None, None]
    for row in table.checked():
        cells = ("" if column is None else row.cell(column) for column in columns)
        yield row.cell(files), Row(row.line, *cells)


def _folded(name: str) -> str:
    return tidy(name).replace("\\", "/").removeprefix("./").casefold()
