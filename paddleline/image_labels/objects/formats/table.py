"""CSV and xlsx with a row for each box, under the headings that tools and people use."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from paddleline.errors import LineError, UserError
from paddleline.image_labels.objects.annotations import (
    UNNAMED,
    Annotation,
    Box,
    Reading,
    class_name,
    corners_of,
    is_set,
    number,
    stated_size,
)
from paddleline.image_labels.tables.table import group_column, image_table
from paddleline.labels.files import LabelFile
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.labels.reading import NONE
from paddleline.labels.tables.columns import (
    split_column,
    split_of,
)
from paddleline.labels.tables.identities import group_in
from paddleline.labels.tables.rows import Row
from paddleline.labels.tables.subject import Subject
from paddleline.labels.tables.table import Table, read_table
from paddleline.vision.images.boxes import Kind

_UNSAID = ""  # a form that the headings leave open
_HEADINGS = {
    "xmin ymin xmax ymax": "xyxy",
    "minx miny maxx maxy": "xyxy",
    "x0 y0 x1 y1": "xyxy",
    "x1 y1 x2 y2": "xyxy",
    "left top right bottom": "xyxy",
    "xtl ytl xbr ybr": "xyxy",
    **{
        f"{x} {size}": "xywh" for x in ("xmin ymin", "left top") for size in ("w h", "width height")
    },
    **{
        f"{x} {size}": "cxcywh"
        for x in ("cx cy", "xc yc", "xcenter ycenter", "centerx centery", "xcentre ycentre")
        for size in ("w h", "width height")
    },
    "x y w h": _UNSAID,
    "x y width height": _UNSAID,
}
_WHOLE_BOX = ("bbox", "box", "boundingbox")
_LABELS = """classname labelname categoryname class label category species tag type object name
    classid labelid categoryid""".split()
_FLAGS = {"iscrowd": Kind.CROWD, "isgroupof": Kind.CROWD, "difficult": Kind.DIFFICULT}
_SIZES = ("imagewidth imageheight", "imgwidth imgheight", "imgw imgh", "width height")
_NUMBER = re.compile(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?")
_NEARLY_ALL = 0.95


class _Columns(NamedTuple):
    box: list[int]  # four, or one that holds all four numbers
    form: str


def read(file: LabelFile, reading: Reading) -> Iterator[Annotation]:
    params = reading.params
    table = image_table(file, reading.images, params)
    columns = table and _box_columns(table)
    if not table or not columns:
        return
    label = _label_column(table, columns.box, params.label_column)
    size = _size_columns(table, columns.box)
    split = split_column(table, params)
    group = group_column(table, params, [*columns.box, label, split], [])
    if group is not None:
        reading.facts.append(f"{file.name}: groups in {table.heading(group)}")
    numbers = {row.line: _numbers(row, columns.box, file.name) for row in table.rows}
    values = np.array([own for own in numbers.values() if own]).reshape(-1, 4)
    in_shares = bool(values.max(initial=0) <= 1.5)
    form: str = params.box_format
    if form == "auto":
        form = columns.form or _likely_form(values, in_shares, len(columns.box), table)
    unit = "shares" if in_shares else "pixels"
    headings = ", ".join(map(table.heading, columns.box))
    reading.facts.append(f"{file.name}: boxes are {headings}, read as {form} in {unit}")

    names = _described_classes(reading)
    images: dict[str, Annotation] = {}
    for row in table.rows:
        image = row.cell(table.sample)
        if not image:
            raise LineError(file.name, row.line, "the row names no image.")
        annotation = images.setdefault(image, Annotation(image, file.name, in_shares=in_shares))
        annotation.split = split_of(table, row, split, params)
        annotation.group = None if group is None else group_in(row.cell(group))
        try:
            annotation.size = stated_size(*map(row.cell, size)) if size else None
            if numbers[row.line]:
                name = UNNAMED if label is None else class_name(row.cell(label))
                corners = corners_of(numbers[row.line], form)
                annotation.boxes.append(
                    Box(names.get(name, name), corners, _kind(table, row), row.line)
                )
        except ValueError as error:
            raise LineError(file.name, row.line, f"{error}.") from None
    yield from images.values()


def is_headed_as_boxes(name: str, reading: Reading) -> bool:
    with suppress(UserError):
        table = image_table(LabelFile(reading.holder, name), reading.images, reading.params)
        return bool(table and table.header and _box_columns(table))
    return False


def _described_classes(reading: Reading) -> dict[str, str]:
    """Open Images names its ids, such as /m/01g317, in a file of their own."""
    files = (name for name in reading.holder.names if "class-descriptions" in name)
    tables = (
        read_table(LabelFile(reading.holder, name), Subject((), lambda _: False)) for name in files
    )
    return {row.cell(0): row.cell(1) for table in tables for row in table.stream()}


def _keys(table: Table) -> dict[str, int]:
    """`bbox_x` and `Box X (px)` are both x."""
    plain = {table.key(column): column for column in range(len(table.header))}
    short = {
        re.sub("^(b?box|boundingbox)(?=.)|(px|pixels?)$", "", key): plain[key] for key in plain
    }
    return plain | {key: column for key, column in short.items() if table.key(column) != key}


def _box_columns(table: Table) -> _Columns | None:
    keys = _keys(table)
    for headings, form in _HEADINGS.items():
        if keys.keys() >= set(headings.split()):
            return _Columns([keys[key] for key in headings.split()], form)
    for key in _WHOLE_BOX:
        if key in keys:
            return _Columns([keys[key]], _UNSAID)
    numeric = [column for column in _others(table, []) if _is_numeric(table, column)]
    are_flags = all(table.values[column].keys() <= {"0", "1"} for column in numeric)
    if table.header or are_flags or len(numeric) < 4:
        return None
    if len(numeric) > 4:
        raise Unclear(f"{table.name} has no headings, and more than four columns of numbers.")
    return _Columns(numeric, _UNSAID)


def _label_column(table: Table, box: list[int], named: str | None) -> int | None:
    if named:
        return None if named == NONE else table.column(named)
    others = _others(table, box)
    by_key = {table.key(column): column for column in others}
    for key in _LABELS:
        for spelling in (key, f"{key}s"):
            if spelling in by_key:
                return by_key[spelling]
    texts = [
        c for c in others if not _is_numeric(table, c) and table.key(c) not in ("split", "set")
    ]
    if len(texts) == 1 and not table.header:
        return texts[0]
    known = {*_FLAGS, *" ".join(_SIZES).split(), "split", "set", "id", "score", "area"}
    if any(table.key(column) not in known for column in others):
        advice = f"Set {setting('label_column')} to it, or to {NONE} if all are one class"
        raise Unclear(f"{table.name}: which column has the classes? {advice}.")
    return None


def _size_columns(table: Table, box: list[int]) -> list[int]:
    """Those of the image. A `width` that differs between an image's rows is the box's."""
    by_key = {table.key(column): column for column in _others(table, box)}
    for headings in _SIZES:
        columns = [by_key[key] for key in headings.split() if key in by_key]
        sizes = {(row.cell(table.sample), *map(row.cell, columns)) for row in table.rows}
        if len(columns) == 2 and len(sizes) == len(table.values[table.sample]):
            with suppress(ValueError):
                if not all(_is_extent(row, columns, box) for row in table.rows):
                    return columns
    return []


def _is_extent(row: Row, size: list[int], box: list[int]) -> bool:
    if len(box) < 4 or not row.cell(box[0]):
        return len(box) == 4
    return abs(number(row.cell(box[2])) - number(row.cell(box[0])) - number(row.cell(size[0]))) <= 1


def _likely_form(values: np.ndarray, in_shares: bool, columns: int, table: Table) -> str:
    """By which reading keeps the boxes whole and inside their images."""
    start, rest = values[:, :2], values[:, 2:]
    may_be_corners = columns == 1 or not table.header
    if may_be_corners and (rest > start).all(1).mean() >= _NEARLY_ALL:
        return "xyxy"
    margin = 0.01 if in_shares else 2
    if (start - rest / 2 < -margin).any(1).mean() > 1 - _NEARLY_ALL or not in_shares:
        return "xywh"
    if (start + rest > 1 + margin).any(1).mean() > 1 - _NEARLY_ALL:
        return "cxcywh"
    raise Unclear(
        f"{table.name}: x and y could be a box's corner or its centre. "
        f"Set {setting('box_format')} to xywh or cxcywh."
    )


def _numbers(row: Row, box: list[int], filename: str) -> list[float]:
    """None at all stand for an image with no objects."""
    cells = list(map(row.cell, box)) if len(box) > 1 else _NUMBER.findall(row.cell(box[0]))
    if all(cell.lower() in ("", "nan", "na") for cell in cells):
        return []
    try:
        return list(corners_of(cells))
    except ValueError as error:
        raise LineError(filename, row.line, f"{error}.") from None


def _kind(table: Table, row: Row) -> Kind:
    flags = (_FLAGS.get(table.key(column)) for column, cell in enumerate(row.cells) if is_set(cell))
    return next(filter(None, flags), Kind.PLAIN)


def _others(table: Table, box: list[int]) -> list[int]:
    return [column for column in table.filled() if column not in box]


def _is_numeric(table: Table, column: int) -> bool:
    return all(_NUMBER.fullmatch(value.replace(",", ".")) for value in table.values[column])
