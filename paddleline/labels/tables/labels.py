"""What a table's label cells mean: one class, several, or a flag for each."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, NoReturn

from paddleline.data.files import is_media
from paddleline.data.names import unpadded
from paddleline.errors import LineError
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.labels.reading import NONE, LabelParams
from paddleline.labels.tables.columns import FALSE, TRUE, are_flags, is_categorical
from paddleline.labels.tables.rows import cell_text, simplified, unpacked
from paddleline.labels.tables.subject import WHOLE_NUMBER
from paddleline.labels.tables.table import Table
from paddleline.sources.text import tidy

MAX_LABEL = 255
_MOST_GRADES = 20  # distinct fractions that can still be classes, as 0.5 and 1.5 stars are
_CAPTION_WORDS = 5
_PLURAL_HEADING = re.compile("(labels|tags|classes|categories|genres|attributes|ids)$")
_FRACTION = re.compile(r"[+-]?\d*[.,]\d+(?:[eE][+-]?\d+)?")
_NOT_A_VALUE = {"nan", "#n/a", "#ref!", "#value!", "#name?", "<na>"}
_SHAPE = re.compile(r"(?:[\d.]+,){4}\d|\[\s*[\[({]|\{")

Labels = tuple[str, ...]


class NotClasses(Unclear):
    """The labels are of another kind, so they may be another task's."""


class LabelReading(NamedTuple):
    by_row: list[Labels]
    flag_names: list[str] | None = None  # the classes, where each has a flag of its own


def read_labels(
    tables: Sequence[tuple[Table, list[int]]], params: LabelParams, known: Collection[str] = ()
) -> list[LabelReading]:
    """For all tables of a data set, each with its columns. `known` are from a list of classes."""
    values: Counter[str] = Counter()
    for table, columns in tables:
        if len(columns) == 1:
            values.update(filter(None, (row.cell(columns[0]) for row in table.rows)))
    first, column = next(((t, own[0]) for t, own in tables if len(own) == 1), (tables[0][0], 0))
    flags = None if params.label_separator else _flag_lists(values)
    if not flags:
        _refuse_non_classes(first, column, values, params)
    contents = {} if flags else {value: simplified(unpacked(value)) for value in values}
    for value, content in contents.items():
        if isinstance(content, dict):
            _refuse_stray_record(tables, value)
    names = {} if flags else _names_in(first, column, contents, params, known)

    def reading(table: Table, columns: list[int]) -> LabelReading:
        if len(columns) > 1:
            return _from_columns(table, columns)
        cells = [row.cell(columns[0]) for row in table.rows]
        if flags:
            return _from_flag_lists(table, cells, flags)
        return _checked(table, [names.get(cell, ()) for cell in cells])

    return [reading(*own) for own in tables]


def _names_in(
    table: Table,
    column: int,
    values: dict[str, object],
    params: LabelParams,
    known: Collection[str],
) -> dict[str, Labels]:
    """The classes that each value stands for. Each comes with what it holds, if it is JSON."""
    missing = _NOT_A_VALUE if "+" in values or "-" in known else {*_NOT_A_VALUE, "-"}
    parts: dict[str, Sequence[object]] = {own: () for own in values if own.lower() in missing}
    for value in values.keys() - set(known) if params.label_separator != NONE else ():
        items = values[value]
        if items is not value:
            parts[value] = items if isinstance(items, list) else [items]
        elif value.startswith("[") and value.endswith("]"):  # as NumPy prints a list
            parts[value] = re.split(r"[,\s]", value[1:-1])
    plain = [value for value in values if value not in parts]
    marks = _separators(table, column, plain, params, known)
    for value in plain:
        is_one = not marks or (WHOLE_NUMBER.fullmatch(value) and "," not in marks)
        parts[value] = [value] if is_one else re.split(f"[{re.escape(marks)}]", value)
    names = {own: map(table.subject.class_name, map(cell_text, parts[own])) for own in parts}
    return {value: tuple(dict.fromkeys(filter(None, own))) for value, own in names.items()}


def _separators(
    table: Table, column: int, values: list[str], params: LabelParams, known: Collection[str]
) -> str:
    """The characters that separate several labels within one cell."""
    if params.label_separator:
        return "" if params.label_separator == NONE else params.label_separator
    if params.multi_label is False or all(map(WHOLE_NUMBER.fullmatch, values)):
        return ""
    for marks in ("\n", *"|,;# +/&") if known else ():
        if all(part.strip() in known for value in values for part in value.split(marks)):
            return marks
    if all(re.fullmatch(r"[\d\s,;]+", value) for value in values):  # lists of class ids
        return " |,;"
    is_list = table.key(column) in ("labels", "tags") or params.multi_label
    marks = "".join(m for m in "|,;" if is_list or _joined_by(m, values) or _recur(m, values))
    # `Books|Novels` is a path in a tree, in which no leaf comes twice.
    paths = [value.split("|") for value in values]
    is_tree = len(set(map(len, paths))) == 1 and len({own[-1] for own in paths}) == len(paths)
    marks += "|" * (not is_tree or len(paths) < 3)
    marks += "#" * bool(_joined_by("#", values) and not any("##" in value for value in values))
    if any(mark in value for mark in marks for value in values):
        return marks
    expects_several = _PLURAL_HEADING.search(table.key(column)) or params.multi_label
    for mark in " +/&^~":  # these also occur in the names of classes
        joined = _joined_by(mark, values)
        if joined and expects_several and len(joined) == sum(mark in value for value in values):
            return mark
        if joined:
            word = mark.strip() or "space"
            raise Unclear(
                f"{table.name}: `{joined[0]}` could be one class or several labels. Say which with "
                f"{setting('label_separator', NONE)} or --label-separator {word}."
            )
    return ""


def _joined_by(mark: str, values: list[str]) -> list[str]:
    """The values that look like several labels: their parts occur alone, or in many mixtures."""
    parts = {value: list(filter(None, map(str.strip, value.split(mark)))) for value in values}
    joined = [value for value in values if len(parts[value]) > 1]
    vocabulary = {part for pieces in parts.values() for part in pieces}
    if len(set(map(len, parts.values()))) > 2 and len(vocabulary) < len(values):
        return joined
    of_classes = [value for value in joined if all(part in parts for part in parts[value])]
    return of_classes if len(of_classes) >= len(joined) / 4 else []


def _recur(mark: str, values: list[str]) -> bool:
    """A class may have a comma in its name, but then its halves occur nowhere else."""
    parts = Counter(part.strip() for value in values for part in value.split(mark))
    joined = [value.split(mark) for value in values if mark in value]
    return sum(all(parts[part.strip()] > 1 for part in own) for own in joined) > len(joined) / 2


def _from_columns(table: Table, columns: list[int]) -> LabelReading:
    """If each is a class's flag, its heading names the class, or else its position does."""
    columns = [column for column in columns if column < len(table.values)]
    by_row = [list(map(row.cell, columns)) for row in table.rows]
    if not are_flags(table, columns):
        names = (map(table.subject.class_name, filter(None, cells)) for cells in by_row)
        return _checked(table, [tuple(dict.fromkeys(own)) for own in names])
    _refuse_uncertain(table, {_whole(value) for own in columns for value in table.values[own]})
    if not table.header:
        lists = [",".join(filter(None, cells)) for cells in by_row]
        return _from_flag_lists(table, lists, {own: own.split(",") for own in lists if own})
    classes = [tidy(table.heading(column)) for column in columns]
    flagged = (zip(classes, cells, strict=True) for cells in by_row)
    return LabelReading([tuple(n for n, c in own if c.lower() in TRUE) for own in flagged], classes)


def _whole(cell: str) -> str:
    return cell.removeprefix("+").partition(".")[0] if WHOLE_NUMBER.fullmatch(cell) else cell


def _flag_lists(values: Counter[str]) -> dict[str, list[str]] | None:
    """The flags in each value, if all are written as in `1,0,1`."""
    if all(map(WHOLE_NUMBER.fullmatch, values)):
        return None
    flags = {}
    for value in values:
        flags[value] = list(map(_whole, re.split(r"[,;\s]+", value.strip("[] "))))
        if len(flags[value]) < 2 or not {*flags[value]} <= {"0", "1", "-1"}:
            return None
    return flags


def _from_flag_lists(table: Table, cells: list[str], flags: dict[str, list[str]]) -> LabelReading:
    _refuse_uncertain(table, {flag for flag_list in flags.values() for flag in flag_list})
    count = len(next(iter(flags.values())))
    for row, cell in zip(table.rows, cells, strict=True):
        if cell and len(flags[cell]) != count:
            cause = f"{len(flags[cell])} flags, where others have {count}."
            raise LineError(table.name, row.line, cause)
    labels = {
        cell: tuple(str(place) for place, flag in enumerate(own) if flag.lower() not in FALSE)
        for cell, own in flags.items()
    }
    return LabelReading([labels.get(cell, ()) for cell in cells], list(map(str, range(count))))


def _refuse_uncertain(table: Table, flags: set[str]) -> None:
    if {"-1", "0", "1"} <= flags:
        raise Unclear(
            f"{table.name}: its flags are 1, 0 and -1, so one of them means 'uncertain'. "
            "Write those as 1 or as 0."
        )


def _refuse_non_classes(
    table: Table, column: int, values: Counter[str], params: LabelParams
) -> None:
    """Pieces of JSON are no classes, whatever is set."""
    cause = f"{table.name}: {table.heading(column)} holds {{}}, not classes."
    nested = (cell_text(unpacked(value)) for value in values)
    if sum(bool(_SHAPE.match(value)) for value in nested) > len(values) / 2:
        raise NotClasses(cause.replace("{}", "spans, boxes or other records"))
    kind = None if params.label_column else _non_class_kind(values)
    if kind:
        advice = f"If they are classes, name the column with {setting('label_column', column + 1)}."
        raise NotClasses(f"{cause.replace('{}', kind)} {advice}")


def _refuse_stray_record(tables: Sequence[tuple[Table, list[int]]], value: str) -> NoReturn:
    """One that cannot be read, among many that can, would become a class of its own."""
    table, column, line = next(
        (table, own[0], row.line)
        for table, own in tables
        for row in table.rows
        if row.cell(own[0]) == value
    )
    cause = f"{table.heading(column)} is a record, but not with a number for each class."
    raise LineError(table.name, line, cause)


def _non_class_kind(values: Counter[str]) -> str | None:
    """What the values are, if most of them look like something other than classes."""

    def most(test: Callable[[str], object]) -> bool:
        return sum(1 for value in values if test(value)) > len(values) / 2

    is_varied = not is_categorical(values)
    if most(is_media):
        return "paths of other images, such as masks"
    if most(lambda value: value.lower().endswith((".xml", ".json", ".txt"))):
        return "paths of annotation files, such as boxes"
    if most(_FRACTION.fullmatch) and not most(WHOLE_NUMBER.fullmatch):
        return "measurements" if is_varied or len(values) > _MOST_GRADES else None
    if is_varied and most(lambda value: len(value.partition(",")[0].split()) >= _CAPTION_WORDS):
        return "captions"
    return None


def _checked(table: Table, by_row: list[Labels]) -> LabelReading:
    labels = {label for own in set(by_row) for label in own}
    for label in sorted(labels):
        is_stray = label.count('"') == 1 and label.strip('"') in labels
        if is_stray or len(label) > MAX_LABEL:
            line = next(
                row.line for row, own in zip(table.rows, by_row, strict=True) if label in own
            )
            cause = f"{label} has a stray quote" if is_stray else f"is over {MAX_LABEL} characters"
            raise LineError(table.name, line, f"the label {cause}.")
    return LabelReading(by_row)


def same_numbers(labels: set[str]) -> dict[str, str]:
    """Map labels to their unpadded form if a number is written two ways, as `001` and `1`."""
    forms = Counter(map(unpadded, labels))
    is_mixed = any(count > 1 for count in forms.values())
    return {label: unpadded(label) for label in labels} if is_mixed else {}
