"""Which of a table's columns hold the labels, the splits and the groups."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from paddleline.errors import LineError
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.sources.filenames import Split, words_of
from paddleline.sources.text import some
from paddleline.vision.labels.params import NONE, ReadingParams
from paddleline.vision.labels.tables.grid import Row
from paddleline.vision.labels.tables.table import Table

TRUE = {"1", "1.0", "1,0", "true", "yes", "y", "x"}
FALSE = {"0", "0.0", "0,0", "-1", "-1.0", "false", "no", "n"}
FEW_ROWS = 8  # too few to tell ids from labels by how often they repeat

# In order of preference.
_LABEL_HEADINGS = """label labels classname labelname class category tags target classid
    labelid""".split()
_LIKELY_HEADINGS = """label labels class classes category categories tag genre dx diagnosis species
    breed choice truth gt""".split()
_SPLIT_HEADINGS = ["split", "set", "subset", "partition"]
_GROUP_HEADINGS = ["group", "groupid"]
_SPLIT_FLAGS: dict[str, tuple[Split, Split]] = {  # heading: the split if true, and if false
    **dict.fromkeys(("isvalid", "isval", "isvalidation"), ("val", "train")),
    **dict.fromkeys(("istrain", "istraining", "istrainingimage"), ("train", "test")),
    "istest": ("test", "train"),
}
# A heading with one of these words describes the file, not what it shows.
_BOOKKEEPING = set(
    """width height w h pixels px resolution dpi channels depth bytes filesize format extension url
    link path license licence author photographer copyright credit source date time timestamp
    created updated at md5 sha hash checksum caption text description prompt note notes comment
    comments annotator unnamed index fold kfold weight confidence""".split()
)
_BOX_HEADING = re.compile("^(bbox.*|box(es)?|[xy](min|max|center)|encodedpixels|rle|polygon)$")
_NUMBER = re.compile(r"[+-]?\d+(?:\.\d+)?")


@dataclass(frozen=True)
class Columns:
    labels: list[int]
    split: int | None
    group: int | None


def find_columns(table: Table, params: ReadingParams) -> Columns:
    split, group = split_column(table, params), _group_column(table, params)
    if params.label_column:
        return Columns(_named_columns(table, params.label_column), split, group)
    _refuse_boxes(table)
    _refuse_absent_labels(table)
    others = label_candidates(table, params)
    if table.header:
        return Columns(_by_heading(table, others), split, group)
    after = [column for column in others if column > table.image]
    if len(after) == 2 and split is not None and after[0] < split:  # path, label, split, group
        return Columns(after[:1], split, after[1])
    return Columns(_by_content(table, others), split, group)


def label_candidates(table: Table, params: ReadingParams) -> list[int]:
    """The columns that may hold labels."""
    if params.label_column:
        return _named_columns(table, params.label_column)
    taken = (table.image, split_column(table, params), _group_column(table, params))
    others = [c for c, values in enumerate(table.values) if values and c not in taken]
    if not table.header:
        return others
    # An unnamed column is a row number, or a stray cell.
    named = [column for column in others if table.key(column)] or others
    flags = [column for column in named if are_flags(table, [column])]
    return [c for c in named if not _is_bookkeeping(table, c) or (c in flags and flags[1:])]


def no_labels(table: Table) -> Unclear:
    filled = some([table.heading(column) for column, values in enumerate(table.values) if values])
    return Unclear(
        f"{table.name} has no labels: the only columns that hold anything are {filled}. "
        f"If the labels are in one of those, name it with {setting('label_column')}."
    )


def has_label_heading(table: Table) -> bool:
    return any(_is_label_heading(table, column) for column in range(len(table.header)))


def is_categorical(values: Counter[str]) -> bool:
    return values.total() < FEW_ROWS or len(values) <= 0.75 * values.total()


def are_flags(table: Table, columns: list[int]) -> bool:
    marks = set()
    for value in (value.lower() for column in columns for value in table.values[column]):
        if value not in TRUE and value not in FALSE:
            return False
        marks.add(value)
    return not {"x", "y"} <= marks  # one table has one mark for yes


def split_column(table: Table, params: ReadingParams) -> int | None:
    if params.split_column:
        return None if params.split_column == NONE else table.column(params.split_column)
    others = [c for c, values in enumerate(table.values) if values and c != table.image]
    headed = _headed(table, others, [*_SPLIT_HEADINGS, *_SPLIT_FLAGS])
    if headed is not None:
        return headed
    label = _headed(table, others, _LABEL_HEADINGS)
    named = (c for c in others if c != label and all(map(params.split_named, table.values[c])))
    return next(named, None)


def split_of(table: Table, row: Row, column: int | None, params: ReadingParams) -> Split | None:
    if column is None or not (cell := row.cell(column)) or cell.lower() == "unassigned":
        return None
    if split := params.split_named(cell):
        return split
    if (sides := _SPLIT_FLAGS.get(table.key(column))) and cell.lower() in TRUE | FALSE:
        return sides[cell.lower() in FALSE]
    raise LineError(
        table.name,
        row.line,
        f"the split {cell!r} is not train, val or test. "
        f"Say which it is with {setting('split_names', f'{cell}=test')}.",
    )


def _group_column(table: Table, params: ReadingParams) -> int | None:
    if params.group_column:
        return None if params.group_column == NONE else table.column(params.group_column)
    others = [c for c, values in enumerate(table.values) if values and c != table.image]
    return _headed(table, others, _GROUP_HEADINGS)


def _headed(table: Table, columns: list[int], headings: list[str]) -> int | None:
    keys = {table.key(column): column for column in reversed(columns)}
    return next((keys[heading] for heading in headings if heading in keys), None)


def _named_columns(table: Table, names: str) -> list[int]:
    """From one heading, or from several, as in `2,3` or `ash:oak`."""
    if names in table.header:
        return [table.column(names)]
    columns: list[int] = []
    for part in names.split(","):
        first, _, last = (part, "", "") if part in table.header else part.partition(":")
        columns += range(table.column(first), table.column(last or first) + 1)
    return columns


def _is_bookkeeping(table: Table, column: int) -> bool:
    if _is_label_heading(table, column):
        return False
    key, values = table.key(column), table.values[column]
    is_size = key == "size" and all(value[0].isdecimal() for value in values)
    is_row_id = key == "id" and len(values) == values.total()
    return is_size or is_row_id or not _BOOKKEEPING.isdisjoint(words_of(table.heading(column)))


def _is_label_heading(table: Table, column: int) -> bool:
    words = set(words_of(table.heading(column)))
    is_likely = not words.isdisjoint(_LIKELY_HEADINGS) and words.isdisjoint(_BOOKKEEPING | {"type"})
    return table.key(column) in _LABEL_HEADINGS or is_likely


def _by_heading(table: Table, others: list[int]) -> list[int]:
    if (label := _headed(table, others, _LABEL_HEADINGS)) is not None:
        return [label]
    if not others:
        raise no_labels(table)
    values = table.values
    others = _preferring(table, others, lambda c: is_categorical(values[c]))
    others = _preferring(table, others, lambda c: len(values[c]) > 1 or are_flags(table, [c]))
    if are_flags(table, others):
        return others
    _refuse_stray_flag(table, others)
    others = _preferring(table, others, lambda c: len(values[c]) > 1)
    likely = [column for column in others if _is_label_heading(table, column)]
    return _the_one(table, likely or others)


def _preferring(table: Table, columns: list[int], suits: Callable[[int], bool]) -> list[int]:
    """The columns whose values suit labels. All stay if none does, or with too few rows to tell."""
    if len(table.rows) < FEW_ROWS:
        return columns
    return list(filter(suits, columns)) or columns


def _by_content(table: Table, others: list[int]) -> list[int]:
    values = table.values
    if len(others) == 1 or (len(others) > 2 and are_flags(table, others)):
        return others
    if others == [0, 1, 2] and table.image == 3:  # LogoDataset: id, class, superclass, path
        return [1]
    after = [column for column in others if column > table.image]
    if not after:
        return _the_one(table, [c for c in others if is_categorical(values[c])] or others)
    first, last = values[after[0]], values[after[-1]]
    is_ragged = last.total() < first.total()
    numeric = [column for column in after if all(map(_NUMBER.fullmatch, values[column]))]
    if is_ragged and (numeric == after or any(values[c].keys() & first for c in after[1:])):
        return after
    if len(after) - len(numeric) == 1 and not is_ragged:
        return [column for column in after if column not in numeric]
    if len(after) == 1 or (len(after) == 2 and _ends_in_image_ids(table, last)):
        return after[:1]
    return _the_one(table, others)


def _ends_in_image_ids(table: Table, last: Counter[str]) -> bool:
    """PaddleClas's retrieval lists do."""
    return len(last) == len(table.rows) >= FEW_ROWS / 2


def _the_one(table: Table, columns: list[int]) -> list[int]:
    if len(columns) == 1:
        return columns
    # Where columns say the same, as an id and a name do, the name is the one to keep.
    names = [c for c in columns if not all(map(_NUMBER.fullmatch, table.values[c]))]
    if len(names) == 1 and is_categorical(table.values[names[0]]):
        combinations = {tuple(map(row.cell, columns)) for row in table.rows}
        if all(len(table.values[column]) == len(combinations) for column in columns):
            return names
    choices = some([table.heading(column) for column in columns], 12)
    several = ",".join(str(column + 1) for column in columns[:2])
    raise Unclear(
        f"{table.name}: cannot tell which column holds the label: {choices}. Name it with "
        f"{setting('label_column')}, or name several, as in {several}, for several labels."
    )


def _refuse_stray_flag(table: Table, columns: list[int]) -> None:
    """Name the odd cell of a table that is otherwise all flags."""
    marks = TRUE | FALSE
    odd = [
        (column, value, count)
        for column in columns
        for value, count in table.values[column].items()
        if value.lower() not in marks
    ]
    if len(columns) > 1 and 0 < sum(count for *_, count in odd) <= len(table.rows) / 10:
        column, value, _ = odd[0]
        line = next(row.line for row in table.rows if row.cell(column) == value)
        raise LineError(table.name, line, f"{table.heading(column)} is {value}, not 1 or 0.")


def _refuse_boxes(table: Table) -> None:
    headings = [
        c for c, values in enumerate(table.values) if values and _BOX_HEADING.match(table.key(c))
    ]
    numeric = [
        column
        for column, values in enumerate(table.values)
        if not are_flags(table, [column]) and all(map(_NUMBER.fullmatch, values))
    ]
    repeats = len(table.values[table.image]) < 0.9 * len(table.rows)
    if headings or (len(numeric) >= 4 and repeats):
        raise Unclear(
            f"{table.name} holds boxes or outlines, not a class for each image. To classify whole "
            f"images all the same, name the labels' column with {setting('label_column')}."
        )


def _refuse_absent_labels(table: Table) -> None:
    """Open Images also lists the labels that an image does not have."""
    for column, values in enumerate(table.values):
        if table.key(column) == "confidence" and not FALSE.isdisjoint(values):
            raise Unclear(
                f"{table.name}: a row with a {table.heading(column)} of 0 may mean that the image "
                f"lacks its label. Remove those rows, or keep them with {setting('label_column')}."
            )
