"""What a table's label cells mean: one class, several, or a flag for each."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from paddleline.errors import LineError
from paddleline.labels.listing import Unclear, unpadded
from paddleline.labels.params import setting
from paddleline.sources.text import tidy
from paddleline.vision.images.files import has_image_suffix
from paddleline.vision.labels.params import NONE, ReadingParams
from paddleline.vision.labels.tables.columns import FALSE, TRUE, are_flags, is_categorical
from paddleline.vision.labels.tables.grid import LIST_MARK
from paddleline.vision.labels.tables.table import Table

MAX_LABEL = 255
_MOST_GRADES = 20  # distinct fractions that can still be classes, as 0.5 and 1.5 stars are
_CAPTION_WORDS = 5
_PLURAL_HEADING = re.compile("(labels|tags|classes|categories|genres|attributes|ids)$")
_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:[.,]0+)?")
_FRACTION = re.compile(r"[+-]?\d*[.,]\d+(?:[eE][+-]?\d+)?")
_NOT_A_VALUE = {"nan", "#n/a", "#ref!", "#value!", "#name?", "<na>"}
_ANNOTATION_SUFFIXES = (".xml", ".json", ".txt")

Labels = tuple[str, ...]


@dataclass(frozen=True)
class LabelReading:
    by_row: list[Labels]
    flag_names: list[str] | None = None  # the classes, where each has a flag of its own


def read_labels(table: Table, columns: list[int], params: ReadingParams) -> LabelReading:
    if len(columns) > 1:
        return _from_columns(table, columns)
    (column,) = columns
    values = table.values[column] if column < len(table.values) else Counter()
    cells = [row.cell(column) for row in table.rows]
    if params.label_separator is None and (flags := _flag_lists(values)):
        return _from_flag_lists(table, cells, flags)
    if not params.label_column:
        _refuse_other_things(table, column, values)
    separators = _separators(table, column, values, params)
    known = {value: _labels_in(value, separators) for value in values}
    by_row = [known.get(cell, ()) for cell in cells]
    _refuse_odd_labels(table, by_row, {label for labels in known.values() for label in labels})
    return LabelReading(by_row)


def _plain(cell: str) -> str:
    """`3.0` from a spreadsheet is 3."""
    number = _WHOLE_NUMBER.fullmatch(cell := tidy(cell))
    return number[1] if number else cell


def _labels_in(value: str, separators: str) -> Labels:
    if value.lower() in _NOT_A_VALUE:
        return ()
    if value.startswith("[") and value.endswith("]") and separators:  # a list that pandas printed
        quoted = re.findall(r"""'([^']*)'|"([^"]*)\"""", value)
        parts = ["".join(pair) for pair in quoted] or re.split(r"[,\s]", value[1:-1])
    elif _WHOLE_NUMBER.fullmatch(value) and "," not in separators:
        parts = [value]
    else:
        parts = re.split(f"[{re.escape(separators + LIST_MARK)}]", value)
    return tuple(dict.fromkeys(filter(None, map(_plain, parts))))


def _separators(table: Table, column: int, values: Counter[str], params: ReadingParams) -> str:
    if params.label_separator == NONE or (
        params.multi_label is False and not params.label_separator
    ):
        return ""
    if params.label_separator:
        return params.label_separator
    if all(map(_WHOLE_NUMBER.fullmatch, values)):
        return ""
    is_plural = bool(_PLURAL_HEADING.search(table.key(column)) or params.multi_label)
    if table.key(column) in ("labels", "tags") or params.multi_label:
        separators = "|,;"
    else:
        separators = "|" + "".join(mark for mark in ",;" if _joined_by(mark, values))
    if all(re.fullmatch(r"[\d\s,;]+", value) for value in values):
        return " |,;"
    if any(mark in value for mark in separators + LIST_MARK for value in values):
        return separators
    for mark, name in ((" ", "space"), ("+", "+"), ("/", "/")):
        if not (joined := _joined_by(mark, values)):
            continue
        if is_plural and len(joined) == sum(mark in value for value in values):
            return separators + mark
        raise Unclear(
            f"{table.name}: `{joined[0]}` could be one class or several labels. Say which with "
            f"{setting('label_separator', NONE)} or --label-separator {name}."
        )
    return separators


def _joined_by(mark: str, values: Counter[str]) -> list[str]:
    """The values that look like several labels: their parts occur alone, or in many mixtures."""
    parts = {value: list(filter(None, map(str.strip, value.split(mark)))) for value in values}
    joined = [value for value in values if len(parts[value]) > 1]
    vocabulary = {part for own in parts.values() for part in own}
    lengths = {len(own) for own in parts.values()}
    if len(lengths) > 2 and len(vocabulary) < len(values):
        return joined
    return [value for value in joined if all(part in values for part in parts[value])]


def _from_columns(table: Table, columns: list[int]) -> LabelReading:
    columns = [column for column in columns if column < len(table.values)]
    if not are_flags(table, columns):
        cells = ([row.cell(column) for column in columns] for row in table.rows)
        by_row = [tuple(dict.fromkeys(_plain(cell) for cell in own if cell)) for own in cells]
        _refuse_odd_labels(table, by_row, {label for labels in by_row for label in labels})
        return LabelReading(by_row)
    _refuse_uncertain(table, {_plain(value) for c in columns for value in table.values[c]})
    if table.header:
        names = [tidy(table.heading(column)) for column in columns]
        is_set = ([row.cell(column).lower() in TRUE for column in columns] for row in table.rows)
        by_row = [tuple(n for n, on in zip(names, own, strict=True) if on) for own in is_set]
        return LabelReading(by_row, names)
    lists = [",".join(filter(None, map(row.cell, columns))) for row in table.rows]
    return _from_flag_lists(table, lists, {own: own.split(",") for own in lists if own})


def _flag_lists(values: Counter[str]) -> dict[str, list[str]] | None:
    """The flags in each value, if all are written as in `1,0,1`."""
    if all(map(_WHOLE_NUMBER.fullmatch, values)):
        return None
    flags = {}
    for value in values:
        flags[value] = [_plain(flag) for flag in re.split(r"[,;\s\x1f]+", value.strip("[] "))]
        if len(flags[value]) < 2 or not {*flags[value]} <= {"0", "1", "-1"}:
            return None
    return flags


def _from_flag_lists(table: Table, cells: list[str], flags: dict[str, list[str]]) -> LabelReading:
    _refuse_uncertain(table, {flag for own in flags.values() for flag in own})
    count = len(flags[next(filter(None, cells))])
    for row, cell in zip(table.rows, cells, strict=True):
        if cell and len(flags[cell]) != count:
            cause = f"{len(flags[cell])} flags, where others have {count}."
            raise LineError(table.name, row.line, cause)
    known = {
        value: tuple(str(i) for i, flag in enumerate(own) if flag.lower() not in FALSE)
        for value, own in flags.items()
    }
    return LabelReading([known.get(cell, ()) for cell in cells], [str(i) for i in range(count)])


def _refuse_uncertain(table: Table, flags: set[str]) -> None:
    if {"-1", "0", "1"} <= flags:
        raise Unclear(
            f"{table.name}: its flags are 1, 0 and -1, so one of them means 'uncertain'. "
            "Write those as 1 or as 0."
        )


def _refuse_other_things(table: Table, column: int, values: Counter[str]) -> None:
    def most(test: Callable[[str], object]) -> bool:
        return sum(map(bool, map(test, values))) > len(values) / 2

    is_varied = not is_categorical(values)
    if most(has_image_suffix):
        kind = "paths of other images, such as masks"
    elif most(lambda value: value.lower().endswith(_ANNOTATION_SUFFIXES)):
        kind = "paths of annotation files, such as boxes"
    elif most(lambda value: re.match(r"(?:[\d.]+,){4}\d", value) or value.startswith(("[{", "{"))):
        kind = "boxes or other shapes"
    elif most(_FRACTION.fullmatch) and not most(_WHOLE_NUMBER.fullmatch):
        kind = "measurements" if is_varied or len(values) > _MOST_GRADES else ""
    elif is_varied and most(lambda value: len(value.partition(",")[0].split()) >= _CAPTION_WORDS):
        kind = "captions"
    else:
        kind = ""
    if kind:
        raise Unclear(
            f"{table.name}: {table.heading(column)} holds {kind}, not classes. "
            f"If they are classes, name the column with {setting('label_column', column + 1)}."
        )


def _refuse_odd_labels(table: Table, by_row: list[Labels], labels: set[str]) -> None:
    causes = {}
    for label in labels:
        if len(label) > MAX_LABEL:
            causes[label] = f"the label is over {MAX_LABEL} characters long."
        elif label.count('"') == 1 and label.strip('"') in labels:
            causes[label] = f"the label {label} has a stray quote."
    for row, own in zip(table.rows, by_row if causes else (), strict=False):
        for label in causes.keys() & own:
            raise LineError(table.name, row.line, causes[label])


def same_numbers(labels: set[str]) -> dict[str, str]:
    """`001` stays 001, unless other rows call it 1."""
    forms = Counter(map(unpadded, labels))
    is_mixed = any(count > 1 for count in forms.values())
    return {label: unpadded(label) for label in labels} if is_mixed else {}
