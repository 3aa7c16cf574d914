"""Texts and labels from the rows of a table."""

import re
from collections import Counter

from paddleline.errors import LineError, UserError
from paddleline.labels.grid import LIST_MARK, Grid, Row
from paddleline.labels.identities import group_in, identity_column, may_name_owners
from paddleline.labels.params import setting
from paddleline.labels.reading import NONE
from paddleline.sources.text import tidy
from paddleline.tasks.text.labels.columns import (
    Table,
    are_flags,
    label_columns,
    split_column,
    table_of,
    text_columns,
)
from paddleline.tasks.text.labels.listing import TextListing, Unlabelled, entry_at
from paddleline.tasks.text.labels.params import PrepareParams

_YES = ("1", "1.0", "true", "yes")
_HIDDEN_LABELS = {"-1"}  # as in the test splits of Hugging Face's data sets


def read_table(grid: Grid, name: str, params: PrepareParams, listing: TextListing) -> None:
    table = table_of(grid, name, params)
    texts = text_columns(table, params)
    splits = split_column(table, params)
    groups = (
        table.columns(str(params.group_column)) if (params.group_column or NONE) != NONE else []
    )
    labels = _Labels(table, label_columns(table, [*texts, *splits, *groups], params), params)
    if not params.group_column:
        groups = _owner_column(table, [*texts, *splits, *labels.columns], labels)
    listing.layout = "table"
    listing.columns = [table.heading(column) for column in texts if table.header]
    listing.multi_label |= labels.are_several
    kind = "pairs" if len(texts) == 2 else "texts"
    listing.facts.append(
        f"{name}: {grid.form}; {kind} in {table.headings(texts)}, and labels in "
        f"{table.headings(labels.columns)}{f'; groups in {table.headings(groups)}' * bool(groups)}"
    )
    for row in table.rows:
        entry = entry_at(name, row.line, labels.of(row))
        entry.group = group_in(" ".join(map(row.cell, groups)))
        for word in filter(None, map(row.cell, splits)):
            entry.split = params.split_named(word)
            if not entry.split:
                cause = f"{word} is no split. Say which it is with {setting('split_names')}."
                raise LineError(name, row.line, cause)
        if len(row.cells) > table.width:
            cause = f"the row has {len(row.cells)} cells, not {table.width}. Put its text in quotes"
            listing.refuse(entry, "unreadable", cause)
        elif not entry.labels and not (labels.are_several or params.multi_label):
            listing.refuse(entry, "unlabelled", "the row has no label")
        else:
            listing.add(entry, *map(row.cell, texts))


class _Labels:
    def __init__(self, table: Table, columns: list[int], params: PrepareParams) -> None:
        self._table = table
        self.columns = columns
        values = table.values[columns[0]]
        if len(columns) > 1 and not all(are_flags(table, column) for column in columns):
            raise UserError(f"{table.name}: of several label columns, each must hold 0 and 1.")
        if len(columns) == 1 and values.keys() <= _HIDDEN_LABELS:
            raise Unlabelled(f"{table.name} has no labels in {table.heading(columns[0])}.")
        self._has_lists = params.label_separator != NONE and all(map(_is_list, values))
        self._separator = _separator(values, params)
        self.are_several = len(columns) > 1 or self._has_lists or bool(self._separator)

    def of(self, row: Row) -> tuple[str, ...]:
        if len(self.columns) > 1:
            applying = (column for column in self.columns if row.cell(column).lower() in _YES)
            return tuple(map(self._table.heading, applying))
        cell = row.cell(self.columns[0])
        if self._has_lists:  # JSON's, or Python's as pandas writes them
            items = cell[1:-1].split(LIST_MARK if LIST_MARK in cell else ",")
            names = [item.strip().strip("'\"") for item in items]
        else:
            names = cell.split(self._separator) if self._separator else [cell]
        whole = (re.sub(r"^(-?\d+)\.0$", r"\1", name.strip()) for name in names)
        return tuple(dict.fromkeys(tidy(name) for name in whole if name))


def _owner_column(table: Table, taken: list[int], labels: _Labels) -> list[int]:
    """One, or none."""
    named = (column for column, own in enumerate(table.header) if may_name_owners(own))
    others = [column for column in named if column not in taken]
    columns = {table.heading(own): [row.cell(own) for row in table.rows] for own in others}
    classes = [tuple(map(row.cell, labels.columns)) for row in table.rows] if others else []
    heading = identity_column(columns, classes, table.name)
    return [] if heading is None else [table.header.index(heading)]


def _is_list(cell: str) -> bool:
    return cell.startswith("[") and cell.endswith("]")


def _separator(values: Counter[str], params: PrepareParams) -> str | None:
    """A class may have a comma in its name, but then its halves occur nowhere else."""
    if params.label_separator:
        return None if params.label_separator == NONE else params.label_separator
    if params.multi_label is False:
        return None
    for mark in "|;,":
        parts = Counter(part.strip() for value in values for part in value.split(mark))
        joined = [value.split(mark) for value in values if mark in value]
        recurring = [own for own in joined if all(parts[part.strip()] > 1 for part in own)]
        if joined and (params.multi_label or len(recurring) > len(joined) / 2):
            return mark
    return None
