"""Finds a table's header, and which of its columns hold the texts, the labels and the splits."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from paddleline.data.names import heading_key, some
from paddleline.errors import UserError
from paddleline.labels.grid import Grid, Row, column_named
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.labels.reading import NONE
from paddleline.tasks.text import PAIR_HEADINGS, PROSE, TEXT_HEADINGS
from paddleline.tasks.text.labels.cells import JSON
from paddleline.tasks.text.labels.files import is_media
from paddleline.tasks.text.labels.listing import NotText, Unlabelled
from paddleline.tasks.text.labels.params import PrepareParams

_TOP_ROWS = 20
_JUDGED_VALUES = 200
_PLAIN_LABELS = ("labeltext", "labelname", "label", "labels", "goldlabel", "target", "class")
_LABELS = (*_PLAIN_LABELS, "category", "categories", "intent", "sentiment", "topic", "tag", "tags")
_SPLITS = ("split", "set", "subset", "partition")
_HEADINGS = {*TEXT_HEADINGS, *_LABELS, *(key for pair in PAIR_HEADINGS for key in pair)}
_FLAGS = {"0", "1", "true", "false", "yes", "no", "0.0", "1.0"}
_PROSE = re.compile(PROSE)


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]  # empty where there is none
    rows: list[Row]
    width: int

    @cached_property
    def values(self) -> list[Counter[str]]:
        """By column: how often each value occurs."""
        whole = [row for row in self.rows if len(row.cells) <= self.width]
        return [Counter(filter(None, (r.cell(c) for r in whole))) for c in range(self.width)]

    @cached_property
    def keys(self) -> list[str]:
        return list(map(heading_key, self.header))

    def heading(self, column: int) -> str:
        return Row(0, self.header).cell(column) or f"column {column + 1}"

    def headings(self, columns: list[int]) -> str:
        return some(list(map(self.heading, columns)))

    def columns(self, names: str) -> list[int]:
        """As a setting names them: `a`, `a,b` or `a:c`, by heading or by number."""
        if heading_key(names) in self.keys:
            return [self._column(names)]
        columns: list[int] = []
        for name in names.split(","):
            first, _, last = name.partition(":")
            columns += range(self._column(first), self._column(last or first) + 1)
        return columns

    def _column(self, name: str) -> int:
        return column_named(name, self.header, self.width, self.name, Unlabelled)


def table_of(grid: Grid, name: str, params: PrepareParams) -> Table:
    """Any title above the header is passed over, and so is the header where it recurs."""
    rows = grid.rows
    if grid.form == JSON:
        return Table(name, rows[0].cells, rows[1:], len(rows[0].cells))
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    if not widths:
        raise Unlabelled(f"{name} has no row with both a text and a label.")
    width = widths.most_common(1)[0][0]
    named = f"{params.text_column or ''},{params.label_column or ''}".split(",")
    known = _HEADINGS | {heading_key(own) for own in named if own and not own.isdecimal()}
    start = next((place for place, row in enumerate(rows) if len(row.cells) >= width), 0)
    for place, row in enumerate(rows[:_TOP_ROWS]):
        if len(row.cells) >= width and _is_header(row, rows[place + 1 :], known, place == start):
            below = [other for other in rows[place + 1 :] if other.cells != row.cells]
            return Table(name, row.cells, below, len(row.cells))
    return Table(name, [], rows[start:], width)


def _is_header(row: Row, below: list[Row], known: set[str], is_first: bool) -> bool:
    """A class may be called `question` too, but it comes again in its column."""
    others = [other for other in below if other.cells != row.cells]
    cells = [(column, cell) for column, cell in enumerate(row.cells) if cell]
    if any(other.cell(column) == cell for column, cell in cells for other in others):
        return False
    if not known.isdisjoint(map(heading_key, row.cells)):
        return True
    return is_first and all(len(cell.split()) <= 3 for cell in row.cells)


def text_columns(table: Table, params: PrepareParams) -> list[int]:
    """One, or a pair's two."""
    if params.text_column:
        columns = table.columns(params.text_column)
        if len(columns) > 2:
            raise UserError(f"{setting('text_column')} takes one column, or a pair's two.")
        return columns
    if any(_mostly(values, is_media) for values in table.values):
        raise NotText(f"{table.name} names images or clips.")
    for pair in PAIR_HEADINGS:
        if set(pair) <= set(table.keys):
            return [table.keys.index(key) for key in pair]
    columns = [table.keys.index(key) for key in TEXT_HEADINGS if key in table.keys]
    if "text" in table.keys:
        return columns[:1]
    if len(columns) != 1:
        prose = [c for c, values in enumerate(table.values) if _mostly(values, _PROSE.search)]
        columns = [c for c in prose if not _is_categorical(table.values[c])] or prose
    if not columns:
        raise NotText(
            f"{table.name} has no column of texts. Name it with {setting('text_column')}."
        )
    if len(columns) > 1:
        raise Unclear(
            f"{table.name}: {table.headings(columns)} could each hold the texts. Choose one, or a "
            f"pair's two, with {setting('text_column')}."
        )
    return columns


def label_columns(table: Table, taken: list[int], params: PrepareParams) -> list[int]:
    """One, or several that each say whether their class applies."""
    if params.label_column:
        return table.columns(params.label_column)
    left = [column for column in range(table.width) if column not in taken and table.values[column]]
    named = [table.keys.index(key) for key in _LABELS if key in table.keys]
    columns = [column for column in named if column in left]
    if columns and table.keys[columns[0]] in _PLAIN_LABELS:
        return columns[:1]
    columns = columns or [column for column in left if _is_categorical(table.values[column])]
    if not columns:
        raise Unlabelled(
            f"{table.name} has no column of labels. Name it with {setting('label_column')}."
        )
    if len(columns) > 1 and not (table.header and all(are_flags(table, c) for c in columns)):
        raise Unclear(
            f"{table.name}: {table.headings(columns)} could each hold the labels. "
            f"Choose with {setting('label_column')}."
        )
    return columns


def split_column(table: Table, params: PrepareParams) -> list[int]:
    """One, or none."""
    if params.split_column:
        return [] if params.split_column.lower() == NONE else table.columns(params.split_column)[:1]
    for column, values in enumerate(table.values):
        is_named = Row(0, table.keys).cell(column) in _SPLITS
        if values and (is_named or (table.width > 2 and all(map(params.split_named, values)))):
            return [column]
    return []


def are_flags(table: Table, column: int) -> bool:
    return all(value.lower() in _FLAGS for value in table.values[column])


def _is_categorical(values: Counter[str]) -> bool:
    return 0 < len(values) <= values.total() / 2


def _mostly(values: Counter[str], test: Callable[[str], object]) -> bool:
    judged = list(islice(values, _JUDGED_VALUES))
    return sum(bool(test(value)) for value in judged) > len(judged) / 2
