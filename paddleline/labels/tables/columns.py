"""Which of a table's columns hold the labels, the splits and the groups."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from paddleline.errors import LineError
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.labels.reading import NONE, FileParams
from paddleline.labels.tables.identities import identity_column, may_name_owners
from paddleline.labels.tables.rows import Row
from paddleline.labels.tables.table import Table
from paddleline.sources.filenames import Split, words_of

TRUE = {"1", "1.0", "1,0", "true", "yes", "y", "x"}
FALSE = {"0", "0.0", "0,0", "-1", "-1.0", "false", "no", "n"}
FEW_ROWS = 8  # too few to tell ids from labels by how often they repeat

LIKELY_HEADINGS = """label labels class classes category categories tag tags genre dx diagnosis
    species breed choice truth gt intent sentiment topic emotion cats""".split()
_SPLIT_HEADINGS = ["split", "set", "subset", "partition"]
_SPLIT_FLAGS: dict[str, tuple[Split, Split]] = {  # heading: the split if true, and if false
    **dict.fromkeys(("isvalid", "isval", "isvalidation"), ("val", "train")),
    **dict.fromkeys(("istrain", "istraining", "istrainingimage"), ("train", "test")),
    "istest": ("test", "train"),
}
# A heading with one of these words describes the sample, and not its class.
_METADATA_WORDS = set(
    """width height w h pixels px resolution dpi channels depth bytes filesize format extension url
    link path license licence author photographer copyright credit source date time timestamp
    created updated at md5 sha hash checksum caption text description prompt note notes comment
    comments annotator unnamed index fold kfold weight confidence""".split()
)
_NUMBER = re.compile(r"[+-]?\d+(?:\.\d+)?")


class Columns(NamedTuple):
    labels: list[int]
    split: int | None
    group: int | None

    def description(self, table: Table, noun: str) -> str:
        roles = {f"{noun}s": table.samples, "labels": self.labels}
        roles |= {"splits": [self.split]} if self.split is not None else {}
        roles |= {"groups": [self.group]} if self.group is not None else {}
        used = {column for own in roles.values() for column in own}
        parts = [f"{role} in {table.headings(own)}" for role, own in roles.items()]
        unused = table.headings(column for column in table.filled() if column not in used)
        return "; ".join([*parts, f"not used: {unused}"] if unused else parts)


def owner_column(
    table: Table, rows: list[Row], others: list[int], labels: list[int], params: FileParams
) -> int | None:
    """The one that is set, or one of `others` that looks like an identity. A row is a sample."""
    if params.group_column:
        return None if params.group_column == NONE else table.column(params.group_column)
    named = [own for own in others if own not in labels and may_name_owners(table.heading(own))]
    columns = {table.heading(column): [row.cell(column) for row in rows] for column in named}
    classes = [tuple(map(row.cell, labels)) for row in rows] if named else []
    heading = identity_column(columns, classes, table.name)
    return None if heading is None else table.column(heading)


def label_candidates(table: Table, taken: list[int | None]) -> list[int]:
    """The columns that may hold labels."""
    candidates = [column for column in table.filled() if column not in taken]
    if not table.header:
        return candidates
    # An unnamed column is a row number, or a stray cell.
    named = [column for column in candidates if table.key(column)] or candidates
    # Among several 0/1 columns, a heading such as `text` or `date` is a class like the others.
    flags = [column for column in named if are_flags(table, [column])]
    class_flags = flags if len(flags) > 1 else []
    return [column for column in named if column in class_flags or not _is_metadata(table, column)]


def no_labels(table: Table) -> str:
    filled = table.headings(sorted([*table.samples, *table.filled()]))
    return (
        f"{table.name} has no labels: the only columns that hold anything are {filled}. "
        f"If the labels are in one of those, name it with {setting('label_column')}."
    )


def is_categorical(values: Counter[str]) -> bool:
    """Whether the values repeat as classes do. Too few rows to tell count as yes."""
    return values.total() < FEW_ROWS or len(values) <= 0.75 * values.total()


def are_flags(table: Table, columns: list[int]) -> bool:
    """Whether the columns hold only yes/no values, as one-hot or multi-hot labels do."""
    marks = {value.lower() for column in columns for value in table.values[column]}
    # Either x or y can mean yes, but together they are the names of classes.
    return marks <= TRUE | FALSE and not {"x", "y"} <= marks


def split_column(table: Table, params: FileParams) -> int | None:
    if params.split_column:
        return None if params.split_column.lower() == NONE else table.column(params.split_column)
    named = table.with_key([*_SPLIT_HEADINGS, *_SPLIT_FLAGS], table.filled())
    if named is not None:
        return named
    others = [own for own in table.filled() if own != table.with_key(table.subject.label_headings)]
    return next((own for own in others if all(map(params.split_named, table.values[own]))), None)


def split_of(table: Table, row: Row, column: int | None, params: FileParams) -> Split | None:
    if column is None:
        return None
    cell = row.cell(column)
    if not cell or cell.lower() == "unassigned":
        return None
    split = params.split_named(cell)
    if split:
        return split
    heading = table.key(column)
    if heading in _SPLIT_FLAGS and cell.lower() in TRUE | FALSE:
        if_true, if_false = _SPLIT_FLAGS[heading]
        return if_true if cell.lower() in TRUE else if_false
    raise LineError(
        table.name,
        row.line,
        f"the split {cell!r} is not train, val or test. "
        f"Say which it is with {setting('split_names', f'{cell}=test')}.",
    )


def _is_metadata(table: Table, column: int) -> bool:
    if is_label_heading(table, column):
        return False
    key = table.key(column)
    values = table.values[column]
    is_size = key == "size" and all(value[0].isdecimal() for value in values)
    is_row_id = key == "id" and len(values) == values.total()
    return is_size or is_row_id or not _METADATA_WORDS.isdisjoint(words_of(table.heading(column)))


def is_label_heading(table: Table, column: int) -> bool:
    if table.key(column) in table.subject.label_headings:
        return True
    words = set(words_of(table.heading(column)))
    return not words.isdisjoint(LIKELY_HEADINGS) and words.isdisjoint(_METADATA_WORDS | {"type"})


def is_numeric(table: Table, column: int) -> bool:
    return all(map(_NUMBER.fullmatch, table.values[column]))


def labels_by_heading(table: Table, candidates: list[int]) -> list[int]:
    """Take a column with a standard heading, or else narrow the candidates by their values."""
    label = table.with_key(table.subject.label_headings, candidates)
    if label is not None:
        return single_label_column(table, [label, *_coarser(table, label, candidates)])
    if not candidates:
        raise Unclear(no_labels(table))

    def repeats(column: int) -> bool:
        return is_categorical(table.values[column])

    def varies(column: int) -> bool:
        return len(table.values[column]) > 1

    def varies_or_is_flag(column: int) -> bool:
        return varies(column) or are_flags(table, [column])

    candidates = _narrow(table, candidates, repeats)
    candidates = _narrow(table, candidates, varies_or_is_flag)
    if are_flags(table, candidates) and (table.header or len(candidates) != 2):
        return candidates
    _refuse_stray_flag(table, candidates)
    candidates = _narrow(table, candidates, varies)
    likely = [column for column in candidates if is_label_heading(table, column)]
    return single_label_column(table, likely or candidates)


def _coarser(table: Table, label: int, others: list[int]) -> list[int]:
    """If nearly each row has a phrase of its own for a label, the columns that sort those."""
    values = table.values[label]
    are_phrases = all(" " in value and not re.search(r"[,;|]", value) for value in values)
    if not are_phrases or not 2 * len(values) > len(table.rows) >= 2 * FEW_ROWS:
        return []
    pairs = {own: {(row.cell(label), row.cell(own)) for row in table.rows} for own in others}
    return [
        own for own in others if 2 < 2 * len(table.values[own]) <= len(pairs[own]) == len(values)
    ]


def _narrow(table: Table, columns: list[int], test: Callable[[int], bool]) -> list[int]:
    """Keep the columns that pass `test`. All stay if none does, or with too few rows to tell."""
    if len(table.rows) < FEW_ROWS:
        return columns
    return list(filter(test, columns)) or columns


def single_label_column(table: Table, columns: list[int]) -> list[int]:
    """Reduce the candidates to one, or raise an error that asks the user to choose."""
    if len(columns) == 1:
        return columns
    # If the columns map one to one, as a class id and a class name do, keep the name.
    names = [column for column in columns if not is_numeric(table, column)]
    if len(names) == 1 and is_categorical(table.values[names[0]]):
        combinations = {tuple(map(row.cell, columns)) for row in table.rows}
        if all(len(table.values[column]) == len(combinations) for column in columns):
            return names
    choices = table.headings(columns, 12)
    several = ",".join(str(column + 1) for column in columns[:2])
    raise Unclear(
        f"{table.name}: cannot tell which column holds the label: {choices}. Name it with "
        f"{setting('label_column')}, or name several, as in {several}, for several labels."
    )


def _refuse_stray_flag(table: Table, columns: list[int]) -> None:
    """Raise at the first invalid cell of columns that otherwise hold only flags."""
    marks = TRUE | FALSE
    invalid: Counter[tuple[int, str]] = Counter()
    for column in columns:
        for value, count in table.values[column].items():
            if value.lower() not in marks:
                invalid[column, value] = count
    if len(columns) > 1 and 0 < invalid.total() <= len(table.rows) / 10:
        column, value = next(iter(invalid))
        line = next(row.line for row in table.rows if row.cell(column) == value)
        raise LineError(table.name, line, f"{table.heading(column)} is {value}, not 1 or 0.")
