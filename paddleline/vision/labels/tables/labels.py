"""What a table's label cells mean: one class, several, or a flag for each."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from paddleline.data.names import unpadded
from paddleline.errors import LineError
from paddleline.labels.grid import LIST_MARK
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.labels.reading import NONE
from paddleline.sources.text import tidy
from paddleline.vision.images.files import has_image_suffix
from paddleline.vision.labels.params import ReadingParams
from paddleline.vision.labels.tables.columns import FALSE, TRUE, are_flags, is_categorical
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
    if params.label_separator is None:
        flags = _flag_lists(values)
        if flags:
            return _from_flag_lists(table, cells, flags)
    if not params.label_column:
        _refuse_non_classes(table, column, values)
    separators = _separators(table, column, values, params)
    known = {value: _labels_in(value, separators) for value in values}
    by_row = [known.get(cell, ()) for cell in cells]
    _refuse_malformed_labels(
        table, by_row, {label for labels in known.values() for label in labels}
    )
    return LabelReading(by_row)


def _clean_label(cell: str) -> str:
    """`3.0` from a spreadsheet is 3."""
    cell = tidy(cell)
    number = _WHOLE_NUMBER.fullmatch(cell)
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
    return tuple(dict.fromkeys(filter(None, map(_clean_label, parts))))


def _separators(table: Table, column: int, values: Counter[str], params: ReadingParams) -> str:
    """The characters that separate several labels within one cell."""
    if params.label_separator == NONE:
        return ""
    if params.label_separator:
        return params.label_separator
    if params.multi_label is False or all(map(_WHOLE_NUMBER.fullmatch, values)):
        return ""
    if all(re.fullmatch(r"[\d\s,;]+", value) for value in values):  # lists of class ids
        return " |,;"
    if table.key(column) in ("labels", "tags") or params.multi_label:
        separators = "|,;"
    else:
        separators = "|" + "".join(mark for mark in ",;" if _joined_by(mark, values))
    for mark in separators + LIST_MARK:
        if any(mark in value for value in values):
            return separators
    expects_several = bool(_PLURAL_HEADING.search(table.key(column)) or params.multi_label)
    return separators + _ambiguous_separator(table, values, expects_several)


def _ambiguous_separator(table: Table, values: Counter[str], expects_several: bool) -> str:
    """A space, + or / that separates labels. These also occur in class names, so doubt raises."""
    for mark, name in ((" ", "space"), ("+", "+"), ("/", "/")):
        joined = _joined_by(mark, values)
        if not joined:
            continue
        if expects_several and len(joined) == sum(mark in value for value in values):
            return mark
        raise Unclear(
            f"{table.name}: `{joined[0]}` could be one class or several labels. Say which with "
            f"{setting('label_separator', NONE)} or --label-separator {name}."
        )
    return ""


def _joined_by(mark: str, values: Counter[str]) -> list[str]:
    """The values that look like several labels: their parts occur alone, or in many mixtures."""
    parts = {value: list(filter(None, map(str.strip, value.split(mark)))) for value in values}
    joined = [value for value in values if len(parts[value]) > 1]
    vocabulary = {part for pieces in parts.values() for part in pieces}
    lengths = set(map(len, parts.values()))
    if len(lengths) > 2 and len(vocabulary) < len(values):
        return joined
    return [value for value in joined if all(part in values for part in parts[value])]


def _from_columns(table: Table, columns: list[int]) -> LabelReading:
    columns = [column for column in columns if column < len(table.values)]
    if are_flags(table, columns):
        return _from_flag_columns(table, columns)
    by_row = []
    for row in table.rows:
        cells = filter(None, map(row.cell, columns))
        by_row.append(tuple(dict.fromkeys(map(_clean_label, cells))))
    _refuse_malformed_labels(table, by_row, {label for labels in by_row for label in labels})
    return LabelReading(by_row)


def _from_flag_columns(table: Table, columns: list[int]) -> LabelReading:
    """One column for each class. The headings name the classes, or else their positions do."""
    flags = {_clean_label(value) for column in columns for value in table.values[column]}
    _refuse_uncertain(table, flags)
    if not table.header:
        cells = [",".join(filter(None, map(row.cell, columns))) for row in table.rows]
        return _from_flag_lists(table, cells, {cell: cell.split(",") for cell in cells if cell})
    names = [tidy(table.heading(column)) for column in columns]
    by_row = []
    for row in table.rows:
        named_cells = zip(names, map(row.cell, columns), strict=True)
        by_row.append(tuple(name for name, cell in named_cells if cell.lower() in TRUE))
    return LabelReading(by_row, names)


def _flag_lists(values: Counter[str]) -> dict[str, list[str]] | None:
    """The flags in each value, if all are written as in `1,0,1`."""
    if all(map(_WHOLE_NUMBER.fullmatch, values)):
        return None
    flags = {}
    for value in values:
        flags[value] = [_clean_label(flag) for flag in re.split(r"[,;\s\x1f]+", value.strip("[] "))]
        if len(flags[value]) < 2 or not {*flags[value]} <= {"0", "1", "-1"}:
            return None
    return flags


def _from_flag_lists(table: Table, cells: list[str], flags: dict[str, list[str]]) -> LabelReading:
    _refuse_uncertain(table, {flag for flag_list in flags.values() for flag in flag_list})
    first_cell = next(filter(None, cells))
    count = len(flags[first_cell])
    for row, cell in zip(table.rows, cells, strict=True):
        if cell and len(flags[cell]) != count:
            cause = f"{len(flags[cell])} flags, where others have {count}."
            raise LineError(table.name, row.line, cause)
    labels = {}
    for cell, flag_list in flags.items():
        labels[cell] = tuple(
            str(i) for i, flag in enumerate(flag_list) if flag.lower() not in FALSE
        )
    by_row = [labels.get(cell, ()) for cell in cells]
    return LabelReading(by_row, flag_names=[str(i) for i in range(count)])


def _refuse_uncertain(table: Table, flags: set[str]) -> None:
    if {"-1", "0", "1"} <= flags:
        raise Unclear(
            f"{table.name}: its flags are 1, 0 and -1, so one of them means 'uncertain'. "
            "Write those as 1 or as 0."
        )


def _refuse_non_classes(table: Table, column: int, values: Counter[str]) -> None:
    kind = _non_class_kind(values)
    if kind:
        raise Unclear(
            f"{table.name}: {table.heading(column)} holds {kind}, not classes. "
            f"If they are classes, name the column with {setting('label_column', column + 1)}."
        )


def _non_class_kind(values: Counter[str]) -> str | None:
    """What the values are, if most of them look like something other than classes."""

    def most(test: Callable[[str], object]) -> bool:
        return sum(1 for value in values if test(value)) > len(values) / 2

    is_varied = not is_categorical(values)
    if most(has_image_suffix):
        return "paths of other images, such as masks"
    if most(lambda value: value.lower().endswith(_ANNOTATION_SUFFIXES)):
        return "paths of annotation files, such as boxes"
    if most(lambda value: re.match(r"(?:[\d.]+,){4}\d", value) or value.startswith(("[{", "{"))):
        return "boxes or other shapes"
    if most(_FRACTION.fullmatch) and not most(_WHOLE_NUMBER.fullmatch):
        return "measurements" if is_varied or len(values) > _MOST_GRADES else None
    if is_varied and most(lambda value: len(value.partition(",")[0].split()) >= _CAPTION_WORDS):
        return "captions"
    return None


def _refuse_malformed_labels(table: Table, by_row: list[Labels], labels: set[str]) -> None:
    causes = {}
    for label in labels:
        if len(label) > MAX_LABEL:
            causes[label] = f"the label is over {MAX_LABEL} characters long."
        elif label.count('"') == 1 and label.strip('"') in labels:
            causes[label] = f"the label {label} has a stray quote."
    if not causes:
        return
    for row, row_labels in zip(table.rows, by_row, strict=False):
        for label in causes.keys() & row_labels:
            raise LineError(table.name, row.line, causes[label])


def same_numbers(labels: set[str]) -> dict[str, str]:
    """Map labels to their unpadded form if a number is written two ways, as `001` and `1`."""
    forms = Counter(map(unpadded, labels))
    is_mixed = any(count > 1 for count in forms.values())
    return {label: unpadded(label) for label in labels} if is_mixed else {}
