"""The names of the masks' values: from a file beside them, or from a data set's convention."""

import csv
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from paddleline.data.names import heading_key
from paddleline.errors import LineError
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.sources.source import Source
from paddleline.sources.text import tidy
from paddleline.tasks.segmentation.labels.params import PrepareParams
from paddleline.vision.images.files import has_image_suffix
from paddleline.vision.labels.mask_files.scans import Value
from paddleline.vision.labels.objects.annotations import LabelFile
from paddleline.vision.labels.tables.delimited import Line, numbered_lines

VOID = "void"

_FILES = re.compile(
    r"_?(class(es)?|labels?)(_?(names|list|dict|map|colou?rs))?(_seg)?\.(txt|csv|tsv)", re.I
)
_NAME_HEADINGS = ("name", "classname", "class", "label", "names", "classes")
_VALUE_HEADINGS = "r g b", "red green blue", "color", "colour", "pixelvalue", "value", "id", "index"
_HEX_COLOUR = re.compile(r"#([\da-f]{2})([\da-f]{2})([\da-f]{2})\b", re.I)
_NUMBER = re.compile(r"(?<![^\s,;:=(\[\"])\d+(?![^\s,;:=)\]\"])")
# The 19 that Cityscapes scores, by their `labelIds`. Their order gives the `labelTrainIds`.
_CITYSCAPES = {
    7: "road", 8: "sidewalk", 11: "building", 12: "wall", 13: "fence", 17: "pole",
    19: "traffic light", 20: "traffic sign", 21: "vegetation", 22: "terrain", 23: "sky",
    24: "person", 25: "rider", 26: "car", 27: "truck", 28: "bus", 31: "train", 32: "motorcycle",
    33: "bicycle",
}  # fmt: skip


class Legend(NamedTuple):
    origin: str
    names: list[str]
    values: list[Value] | None = None  # None: only the names' order is known

    @property
    def has_colours(self) -> bool:
        return bool(self.values and isinstance(self.values[0], tuple))


def find_legend(holders: Iterable[Source], mask: str, params: PrepareParams) -> Legend | None:
    """`mask` is the name of any of the masks."""
    wanted = params.class_names
    found = {
        name: _read(LabelFile(holder, name, params.encoding))
        for holder in holders
        for name in holder.names
        if (name == wanted if wanted else _FILES.fullmatch(name.rpartition("/")[2]))
    }
    legends = [legend for legend in found.values() if legend.names]
    if wanted and not legends:
        raise Unclear(f"{setting('class_names', wanted)} is not in the data, or names no class.")
    if any(legend[1:] != legends[0][1:] for legend in legends):
        raise Unclear(f"{' and '.join(found)} differ. Choose one with {setting('class_names')}.")
    if legends:
        return legends[0]
    if re.search("_gt(Fine|Coarse)_labelTrainIds", mask):
        return Legend("Cityscapes", list(_CITYSCAPES.values()))
    if re.search("_gt(Fine|Coarse)_labelIds", mask):
        return Legend("Cityscapes", [_CITYSCAPES.get(id_, VOID) for id_ in range(34)], [*range(34)])
    return Legend("prepare.classes", params.classes) if params.classes else None


def _read(file: LabelFile) -> Legend:
    """A line has a name and, on either side of it, perhaps an id or a colour."""
    lines = list(numbered_lines(file.text, file.name))
    if any(has_image_suffix(word) for _, line in lines for word in re.split(r"[\s,;]", line)):
        return Legend(file.name, [])
    lines = [(number, line) for number, line in lines if line.strip() != "__ignore__"]  # LabelMe's
    table = _under_headings(lines, file.name)
    if table is not None:
        return table
    entries = [_entry(line) for _, line in lines]
    values = [value for _, value in entries if value is not None]
    if len(values) < len(entries) or not all(name for name, _ in entries):
        return Legend(file.name, [tidy(line) for _, line in lines])
    return _checked(
        file.name, [number for number, _ in lines], [name for name, _ in entries], values
    )


def _under_headings(lines: list[Line], filename: str) -> Legend | None:
    for (place, (_, line)), delimiter in product(enumerate(lines), ",;\t"):
        keys = list(map(heading_key, line.split(delimiter)))
        name = next((key for key in _NAME_HEADINGS if key in keys), None)
        wanted = next((own.split() for own in _VALUE_HEADINGS if set(own.split()) <= set(keys)), ())
        if name and wanted:
            numbers = [number for number, _ in lines[place + 1 :]]
            rows = list(
                csv.DictReader(
                    (own for _, own in lines[place + 1 :]), keys, restval="", delimiter=delimiter
                )
            )
            rows = [row for row in rows if heading_key(row[name]) not in ("total", "sum")]
            values = [
                _entry(" ".join(map(_whole, (row[key] for key in wanted))))[1] for row in rows
            ]
            return _checked(filename, numbers, [tidy(row[name]) for row in rows], values)
    return None


def _whole(cell: str) -> str:
    """A spreadsheet may write 128 as 128.0 or 1.28E+02."""
    with suppress(ValueError, OverflowError):
        return str(int(float(cell)))
    return cell


def _checked(filename: str, lines: list[int], names: list[str], values: list[Any]) -> Legend:
    for place, (name, value) in enumerate(zip(names, values, strict=True)):
        if not name or value is None:
            raise LineError(filename, lines[place], "it needs a name, and an id or a colour.")
        if value in values[:place] or type(value) is not type(values[0]):
            raise LineError(filename, lines[place], "its value does not go with those above.")
    return Legend(filename, names, values)


def _entry(line: str) -> tuple[str, Value | None]:
    line = _HEX_COLOUR.sub(lambda found: " ".join(str(int(n, 16)) for n in found.groups()), line)
    numbers = list(map(int, _NUMBER.findall(line)))
    name = tidy(_NUMBER.sub("", line).strip(" \t,;:=()[]\"'"))
    if len(numbers) in (3, 4):  # an id may come first
        return name, (numbers[-3], numbers[-2], numbers[-1])
    return name, numbers[0] if len(numbers) == 1 else None
