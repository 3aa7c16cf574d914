"""Which of a table's columns hold the texts, and which their labels."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import islice

from paddleline.data.files import is_media
from paddleline.errors import UserError
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.labels.reading import NONE
from paddleline.labels.tables.columns import (
    is_categorical,
    is_label_heading,
    label_candidates,
    labels_by_heading,
    split_column,
)
from paddleline.labels.tables.rows import unpacked
from paddleline.labels.tables.table import Table
from paddleline.tasks.text import PAIR_HEADINGS, PROSE, TEXT_HEADINGS
from paddleline.tasks.text.labels.listing import NotText, Unlabelled
from paddleline.tasks.text.labels.params import PrepareParams

_JUDGED_VALUES = 200
_PROSE = re.compile(PROSE)


def text_columns(table: Table, params: PrepareParams) -> list[int]:
    """One, or a pair's two."""
    if params.text_column:
        columns = table.columns(params.text_column)
        if len(columns) > 2:
            raise UserError(f"{setting('text_column')} takes one column, or a pair's two.")
        return columns
    if any(_mostly(values, is_media) for values in table.values):
        raise NotText(f"{table.name} names images or clips.")
    by_key = {table.key(column): column for column in reversed(table.filled())}
    for pair in PAIR_HEADINGS:
        if set(pair) <= by_key.keys():
            return [by_key[key] for key in pair]
    columns = [by_key[key] for key in TEXT_HEADINGS if key in by_key]
    if "text" in by_key or len(columns) == 1:
        return columns[:1]
    prose = [c for c in table.filled() if _mostly(table.values[c], _is_prose)]
    varied = [c for c in prose if len(table.values[c]) > table.values[c].total() / 2]
    columns = varied or prose
    if not columns:
        raise NotText(
            f"{table.name} has no column of texts. Name it with {setting('text_column')}."
        )
    if len(columns) > 1 and (table.header or len(varied) != 2 or table.width > 3):
        raise Unclear(
            f"{table.name}: {table.headings(columns)} could each hold the texts. Choose one, or a "
            f"pair's two, with {setting('text_column')}."
        )
    return columns


def label_columns(table: Table, params: PrepareParams, has_levels: bool) -> list[int]:
    """One, or several that each say whether their class applies, or each give a tree's level."""
    if params.label_column:
        return table.columns(params.label_column)
    taken = [split_column(table, params)]
    if params.group_column and params.group_column != NONE:
        taken.append(table.column(params.group_column))

    def may_be_labels(column: int) -> bool:
        return is_categorical(table.values[column]) or is_label_heading(table, column)

    # A column such as `author` says nothing of a text's class, unless it is the only one.
    candidates = list(filter(may_be_labels, label_candidates(table, taken)))
    candidates = candidates or [c for c in table.filled() if c not in taken and may_be_labels(c)]
    if has_levels and not table.header:
        return [column for column in table.filled() if column > table.sample]
    if not candidates:
        raise Unlabelled(
            f"{table.name} has no column of labels. Name it with {setting('label_column')}."
        )
    return labels_by_heading(table, candidates)


def as_in(first: Table, columns: list[int], table: Table) -> list[int] | None:
    """Where another file of the data set has those columns of the first, if it has them."""
    if not first.header and not table.header:
        return columns if table.width == first.width else None
    found = [table.with_key([first.key(column)]) for column in columns if first.key(column)]
    return [own or 0 for own in found] if found and None not in found else None


def _is_prose(cell: str) -> bool:
    return bool(_PROSE.search(cell)) and unpacked(cell) is cell


def _mostly(values: Counter[str], test: Callable[[str], object]) -> bool:
    judged = list(islice(values, _JUDGED_VALUES))
    return sum(bool(test(value)) for value in judged) > len(judged) / 2
