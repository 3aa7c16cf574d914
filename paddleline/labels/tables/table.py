"""A file of any format as a table. Its first rows are held, to infer from, and the rest stream."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from sys import intern

from paddleline.data.names import heading_key, some
from paddleline.errors import LineError, UserError
from paddleline.labels.files import MAX_BYTES, LabelFile
from paddleline.labels.reading import FileParams
from paddleline.labels.tables.delimited import delimited_grid, likeliest_delimiter
from paddleline.labels.tables.records import json_grid, parquet_grid
from paddleline.labels.tables.rows import Grid, Row
from paddleline.labels.tables.subject import Subject
from paddleline.labels.tables.workbook import workbook_grid

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".manifest")
STRUCTURED_SUFFIXES = (".xlsx", ".parquet", *JSON_SUFFIXES)
TABLE_SUFFIXES = (".csv", ".tsv", *STRUCTURED_SUFFIXES)
HEAD_ROWS = 2000
JUDGED_LINES = 1000
_TOP_ROWS = 20
_UNIT = re.compile(r"[(\[][^'\"]{1,20}[)\]]|-?")


class NoColumn(UserError):
    pass


@dataclass
class Table:
    name: str
    subject: Subject
    grid: Grid
    header: list[str]  # empty where there is none
    rows: list[Row]
    rest: Iterator[Row] = field(default_factory=lambda: iter(()))
    samples: list[int] = field(default_factory=list)  # the columns that hold or name them

    @property
    def sample(self) -> int:
        return self.samples[0]

    @cached_property
    def values(self) -> list[Counter[str]]:
        """By column: how often each value occurs in `rows`."""
        return count_values(self.rows)

    @property
    def width(self) -> int:
        return len(self.header or self.values)

    def filled(self) -> list[int]:
        """The columns that hold anything, apart from the samples'."""
        return [c for c, values in enumerate(self.values) if values and c not in self.samples]

    def heading(self, column: int) -> str:
        """The column's name in messages: its heading, or else its number."""
        return Row(0, self.header).cell(column) or f"column {column + 1}"

    def headings(self, columns: Iterable[int], most: int = 6) -> str:
        return some(list(map(self.heading, columns)), most)

    def key(self, column: int) -> str:
        return heading_key(Row(0, self.header).cell(column))

    def with_key(self, keys: Iterable[str], among: Iterable[int] | None = None) -> int | None:
        """The first of these columns to have one of `keys`, which are tried in order."""
        columns = list(range(len(self.header)) if among is None else among)
        by_key = {self.key(column): column for column in reversed(columns)}
        return next((by_key[key] for key in keys if key in by_key), None)

    def column(self, name: str) -> int:
        """The one with this heading or, counted from 1, this number."""
        name = name.strip()
        if name in self.header:
            return self.header.index(name)
        column = self.with_key([heading_key(name) or name])
        if column is None and name not in map(str, range(1, self.width + 1)):
            known = some(list(filter(None, self.header)), 12) or f"1 to {self.width}"
            raise NoColumn(f"{self.name} has no column {name}. Its columns are {known}.")
        return int(name) - 1 if column is None else column

    def columns(self, names: str) -> list[int]:
        """As a setting names them: `a`, `a,b` or `a:c`."""
        columns: list[int] = []
        for name in [names] if names in self.header else names.split(","):
            first, _, last = (name, "", "") if name in self.header else name.partition(":")
            columns += range(self.column(first), self.column(last or first) + 1)
        return columns

    def stream(self) -> Iterator[Row]:
        """All rows. It can be called only once."""
        return chain(self.rows, self.rest)

    def checked(self) -> Iterator[Row]:
        """Like `stream`, but a row that is wider than the header is an error."""
        for row in self.stream():
            if self.header and len(row.cells) > len(self.header):
                cause = "the row has more fields than the header. Put quotes around a field that"
                raise LineError(self.name, row.line, f"{cause} contains the separator.")
            yield row

    def narrowed(self, row: Row, columns: Collection[int | None]) -> Row:
        """In little memory: with only the samples' cells, and those in `columns`."""
        cells = [
            cell if column in self.samples else intern(cell) if column in columns else ""
            for column, cell in enumerate(row.cells)
        ]
        return Row(row.line, cells)


def read_grid(file: LabelFile, subject: Subject, params: FileParams) -> Grid:
    if file.has_suffix(".xlsx"):
        return workbook_grid(file, subject, params.sheet)
    if file.has_suffix(".parquet"):
        return parquet_grid(file, subject)
    if file.has_suffix(*JSON_SUFFIXES):
        return json_grid(file.lines(MAX_BYTES), file.name, subject)
    lines = file.lines(subject.max_line)
    top = list(islice(lines, JUDGED_LINES))
    lines = chain(top, lines)
    if re.fullmatch(r'\s*\{".*\}\s*', next(filter(None, top), "")):  # as PaddleNLP's train.txt
        return json_grid(lines, file.name, subject)
    delimiter = params.delimiter or likeliest_delimiter(top, subject)
    return subject.grid(top, lines, file.name, delimiter) or delimited_grid(
        lines, file.name, subject, delimiter
    )


def read_table(file: LabelFile, subject: Subject, params: FileParams | None = None) -> Table:
    return table_of(read_grid(file, subject, params or FileParams()), file.name, subject)


def table_of(
    grid: Grid,
    name: str,
    subject: Subject,
    header_in: Callable[[list[Row]], tuple[list[str], int]] | None = None,
) -> Table:
    """A title, a row of units, the header where it recurs and a row of totals are passed over.

    `header_in` returns the header among the first rows, and the place of the first record.
    """
    top = list(islice(grid.rows, HEAD_ROWS))
    if grid.keys is not None:
        return Table(name, subject, grid, grid.keys, top, grid.rows)
    header, start = header_in(top) if header_in else _header_in(top, subject)
    body: Iterator[Row] = (
        row for row in chain(top[start:], grid.rows) if row.cells not in (header, ["```"])
    )
    if header and subject.is_labelled:
        body = _without_totals(body)
    rows = list(islice(body, HEAD_ROWS))
    # R and CelebA give the column of row names no heading.
    is_one_short = len(rows) > 1 and all(len(row.cells) == len(header) + 1 for row in rows)
    if header and is_one_short and subject.are_row_names(header, [row.cells[0] for row in rows]):
        header = ["", *header]
    return Table(name, subject, grid, header, rows, body)


def count_values(rows: list[Row]) -> list[Counter[str]]:
    width = max((len(row.cells) for row in rows), default=0)
    values: list[Counter[str]] = [Counter() for _ in range(width)]
    for row in rows:
        for column, cell in zip(values, row.cells, strict=False):
            if cell:
                column[cell] += 1
    return values


def _header_in(rows: list[Row], subject: Subject) -> tuple[list[str], int]:
    """The row with the most known headings. Failing that, the first full one may be a header."""
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda own: (widths[own], own), default=0)

    def recurrences(row: Row) -> int:
        """A class may be called `question` too, but it comes again in its column."""
        cells = {own for own in enumerate(row.cells) if own[1]}
        others = (other.cells for other in rows if other.cells != row.cells)
        return sum(not cells.isdisjoint(enumerate(other)) for other in others)

    top = [place for place, row in enumerate(rows[:_TOP_ROWS]) if len(row.cells) >= min(width, 2)]
    known = [p for p in top if subject.known_headings(rows[p]) and recurrences(rows[p]) < 2]
    place = next((place for place, row in enumerate(rows) if len(row.cells) >= width), 0)
    if known:
        place = max(known, key=lambda own: subject.known_headings(rows[own]))
    elif not rows or recurrences(rows[place]) or not subject.may_be_header(rows[place].cells):
        return [], place if subject.is_labelled else 0
    below = rows[place + 1].cells if place + 1 < len(rows) else []
    has_units = len(below) > 1 and all(map(_UNIT.fullmatch, below))
    return rows[place].cells, place + 1 + has_units


def _without_totals(rows: Iterator[Row]) -> Iterator[Row]:
    last = next(rows, None)
    for row in rows:
        assert last
        yield last
        last = row
    if last and heading_key(last.cells[0]) not in ("total", "sum"):
        yield last
