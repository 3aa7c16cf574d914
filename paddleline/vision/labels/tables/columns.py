"""Which of a table's columns hold the labels, the splits and the groups."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from paddleline.data.names import some
from paddleline.errors import LineError
from paddleline.labels.grid import Row
from paddleline.labels.identities import identity_column, may_name_owners
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.labels.reading import NONE
from paddleline.sources.filenames import Split, words_of
from paddleline.vision.labels.params import ReadingParams, TableParams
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
_METADATA_WORDS = set(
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
    """Use the columns that `params` names. Infer the rest from headings, or else from content."""
    columns = _by_settings_and_headings(table, params)
    if columns.group is not None:
        return columns
    return replace(columns, group=owner_column(table, [columns.split], columns.labels, params))


def owner_column(
    table: Table, taken: list[int | None], labels: list[int], params: TableParams
) -> int | None:
    """One that looks like an identity. An image may have several rows, which must agree in it."""
    unused = (column for column in _data_columns(table) if column not in (*taken, *labels))
    named = [column for column in unused if may_name_owners(table.heading(column))]
    if params.group_column or not named:
        return None
    images = list({row.cell(table.image): row for row in table.rows}.values())
    columns = {
        table.heading(column): [row.cell(column) for row in images]
        for column in named
        if len({(row.cell(table.image), row.cell(column)) for row in table.rows}) == len(images)
    }
    classes = [tuple(map(row.cell, labels)) for row in images]
    heading = identity_column(columns, classes, table.name)
    return None if heading is None else table.column(heading)


def _by_settings_and_headings(table: Table, params: ReadingParams) -> Columns:
    split = split_column(table, params)
    group = group_column(table, params)
    if params.label_column:
        return Columns(_named_columns(table, params.label_column), split, group)
    _refuse_boxes(table)
    _refuse_absent_labels(table)
    candidates = label_candidates(table, params)
    if table.header:
        return Columns(_labels_by_heading(table, candidates), split, group)
    after = [column for column in candidates if column > table.image]
    if len(after) == 2 and split is not None and after[0] < split:  # path, label, split, group
        return Columns(after[:1], split, after[1])
    return Columns(_labels_by_content(table, candidates), split, group)


def label_candidates(table: Table, params: ReadingParams) -> list[int]:
    """The columns that may hold labels."""
    if params.label_column:
        return _named_columns(table, params.label_column)
    taken = (split_column(table, params), group_column(table, params))
    candidates = [column for column in _data_columns(table) if column not in taken]
    if not table.header:
        return candidates
    # An unnamed column is a row number, or a stray cell.
    named = [column for column in candidates if table.key(column)] or candidates
    # Among several 0/1 columns, a heading such as `text` or `date` is a class like the others.
    flags = [column for column in named if are_flags(table, [column])]
    class_flags = flags if len(flags) > 1 else []
    return [column for column in named if column in class_flags or not _is_metadata(table, column)]


def no_labels(table: Table) -> Unclear:
    filled = some([table.heading(column) for column, values in enumerate(table.values) if values])
    return Unclear(
        f"{table.name} has no labels: the only columns that hold anything are {filled}. "
        f"If the labels are in one of those, name it with {setting('label_column')}."
    )


def has_label_heading(table: Table) -> bool:
    return any(_is_label_heading(table, column) for column in range(len(table.header)))


def is_categorical(values: Counter[str]) -> bool:
    """Whether the values repeat as classes do. Too few rows to tell count as yes."""
    return values.total() < FEW_ROWS or len(values) <= 0.75 * values.total()


def are_flags(table: Table, columns: list[int]) -> bool:
    """Whether the columns hold only yes/no values, as one-hot or multi-hot labels do."""
    marks = set()
    for column in columns:
        for value in table.values[column]:
            mark = value.lower()
            if mark not in TRUE and mark not in FALSE:
                return False
            marks.add(mark)
    return not {"x", "y"} <= marks  # either can mean yes, but together they are class names


def split_column(table: Table, params: TableParams) -> int | None:
    if params.split_column:
        return None if params.split_column == NONE else table.column(params.split_column)
    candidates = _data_columns(table)
    by_heading = _column_with_heading(table, candidates, [*_SPLIT_HEADINGS, *_SPLIT_FLAGS])
    if by_heading is not None:
        return by_heading
    label = _column_with_heading(table, candidates, _LABEL_HEADINGS)
    for column in candidates:
        if column != label and all(map(params.split_named, table.values[column])):
            return column
    return None


def split_of(table: Table, row: Row, column: int | None, params: TableParams) -> Split | None:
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


def group_column(table: Table, params: TableParams) -> int | None:
    if params.group_column:
        return None if params.group_column == NONE else table.column(params.group_column)
    return _column_with_heading(table, _data_columns(table), _GROUP_HEADINGS)


def _data_columns(table: Table) -> list[int]:
    """The columns that are not empty, apart from the image column."""
    filled = [column for column, values in enumerate(table.values) if values]
    return [column for column in filled if column != table.image]


def _column_with_heading(table: Table, columns: list[int], headings: list[str]) -> int | None:
    """The first match, trying `headings` in order."""
    keys = [table.key(column) for column in columns]
    for heading in headings:
        if heading in keys:
            return columns[keys.index(heading)]
    return None


def _named_columns(table: Table, names: str) -> list[int]:
    """Parse a column setting: one heading or number, a list (`2,3`) or a range (`ash:oak`)."""
    if names in table.header:
        return [table.column(names)]
    columns: list[int] = []
    for part in names.split(","):
        if part in table.header:
            columns.append(table.column(part))
        else:
            first, _, last = part.partition(":")
            columns += range(table.column(first), table.column(last or first) + 1)
    return columns


def _is_metadata(table: Table, column: int) -> bool:
    if _is_label_heading(table, column):
        return False
    key = table.key(column)
    values = table.values[column]
    is_size = key == "size" and all(value[0].isdecimal() for value in values)
    is_row_id = key == "id" and len(values) == values.total()
    return is_size or is_row_id or not _METADATA_WORDS.isdisjoint(words_of(table.heading(column)))


def _is_label_heading(table: Table, column: int) -> bool:
    if table.key(column) in _LABEL_HEADINGS:
        return True
    words = set(words_of(table.heading(column)))
    return not words.isdisjoint(_LIKELY_HEADINGS) and words.isdisjoint(_METADATA_WORDS | {"type"})


def _is_numeric(table: Table, column: int) -> bool:
    return all(map(_NUMBER.fullmatch, table.values[column]))


def _labels_by_heading(table: Table, candidates: list[int]) -> list[int]:
    """Take a column with a standard heading, or else narrow the candidates by their values."""
    label = _column_with_heading(table, candidates, _LABEL_HEADINGS)
    if label is not None:
        return [label]
    if not candidates:
        raise no_labels(table)

    def repeats(column: int) -> bool:
        return is_categorical(table.values[column])

    def varies(column: int) -> bool:
        return len(table.values[column]) > 1

    def varies_or_is_flag(column: int) -> bool:
        return varies(column) or are_flags(table, [column])

    candidates = _narrow(table, candidates, repeats)
    candidates = _narrow(table, candidates, varies_or_is_flag)
    if are_flags(table, candidates):
        return candidates
    _refuse_stray_flag(table, candidates)
    candidates = _narrow(table, candidates, varies)
    likely = [column for column in candidates if _is_label_heading(table, column)]
    return _single_label_column(table, likely or candidates)


def _narrow(table: Table, columns: list[int], test: Callable[[int], bool]) -> list[int]:
    """Keep the columns that pass `test`. All stay if none does, or with too few rows to tell."""
    if len(table.rows) < FEW_ROWS:
        return columns
    return list(filter(test, columns)) or columns


def _labels_by_content(table: Table, candidates: list[int]) -> list[int]:
    """Recognise the known forms of a list without a header."""
    if len(candidates) == 1 or (len(candidates) > 2 and are_flags(table, candidates)):
        return candidates
    if candidates == [0, 1, 2] and table.image == 3:  # LogoDataset: id, class, superclass, path
        return [1]
    after = [column for column in candidates if column > table.image]
    if after:
        return _labels_after_path(table, after) or _single_label_column(table, candidates)
    categorical = [column for column in candidates if is_categorical(table.values[column])]
    return _single_label_column(table, categorical or candidates)


def _labels_after_path(table: Table, columns: list[int]) -> list[int] | None:
    """Choose among the columns to the right of the image path. Return None if it is unclear."""
    first = table.values[columns[0]]
    last = table.values[columns[-1]]
    text_columns = [column for column in columns if not _is_numeric(table, column)]
    is_ragged = last.total() < first.total()
    if is_ragged:  # rows differ in length, so each may list several labels
        share_values = any(table.values[column].keys() & first for column in columns[1:])
        if share_values or not text_columns:
            return columns
    elif len(text_columns) == 1:
        return text_columns
    if len(columns) == 1 or (len(columns) == 2 and _are_image_ids(table, last)):
        return columns[:1]
    return None


def _are_image_ids(table: Table, values: Counter[str]) -> bool:
    """Whether each row has its own value, as in the last column of PaddleClas's retrieval lists."""
    return len(values) == len(table.rows) >= FEW_ROWS / 2


def _single_label_column(table: Table, columns: list[int]) -> list[int]:
    """Reduce the candidates to one, or raise an error that asks the user to choose."""
    if len(columns) == 1:
        return columns
    # If the columns map one to one, as a class id and a class name do, keep the name.
    names = [column for column in columns if not _is_numeric(table, column)]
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


def _refuse_boxes(table: Table) -> None:
    """Raise for detection data: a box heading, or four coordinates and several rows per image."""
    filled = [column for column, values in enumerate(table.values) if values]
    has_box_heading = any(_BOX_HEADING.match(table.key(column)) for column in filled)
    coordinates = [
        column for column in filled if _is_numeric(table, column) and not are_flags(table, [column])
    ]
    images_repeat = len(table.values[table.image]) < 0.9 * len(table.rows)
    if has_box_heading or (len(coordinates) >= 4 and images_repeat):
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
