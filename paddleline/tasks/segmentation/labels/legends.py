"""The names of the masks' values: from a file beside them, or from a data set's convention."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from paddleline.errors import LineError
from paddleline.image_labels.mask_files.reading import LEGEND_FILES
from paddleline.image_labels.mask_files.scans import Value
from paddleline.labels.files import LabelFile
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.labels.tables.subject import Subject
from paddleline.labels.tables.table import read_table
from paddleline.sources.source import Source
from paddleline.sources.text import tidy
from paddleline.tasks.segmentation.labels.params import PrepareParams
from paddleline.vision.images.files import has_image_suffix

VOID = "void"

_NAME_HEADINGS = ("name", "classname", "class", "label", "names", "classes")
_VALUE_HEADINGS = (
    "r g b",
    "red green blue",
    "color",
    "colour",
    "pixelvalue",
    "value",
    "id",
    "index",
    "idx",
)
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
        if (name == wanted if wanted else LEGEND_FILES.fullmatch(name.rpartition("/")[2]))
    }
    legends = [legend for legend in found.values() if legend.names]
    if wanted and not legends:
        raise Unclear(f"{setting('class_names', wanted)} is not in the data, or names no class.")
    if any(legend[1:] != legends[0][1:] for legend in legends):
        raise Unclear(f"{' and '.join(found)} differ. Choose one with {setting('class_names')}.")
    if legends and legends[0].origin.endswith("objectInfo150.txt"):  # ADE20K's 0 is unlabelled
        return Legend(legends[0].origin, [VOID, *legends[0].names], [0, *(legends[0].values or ())])
    if legends:
        return legends[0]
    if re.search("_gt(Fine|Coarse)_labelTrainIds", mask):
        return Legend("Cityscapes", list(_CITYSCAPES.values()))
    if re.search("_gt(Fine|Coarse)_labelIds", mask):
        return Legend("Cityscapes", [_CITYSCAPES.get(id_, VOID) for id_ in range(34)], [*range(34)])
    return Legend("prepare.classes", params.classes) if params.classes else None


def _read(file: LabelFile) -> Legend:
    """A line has a name and, on either side of it, perhaps an id or a colour."""
    lines = list(file.listed())
    if any(has_image_suffix(word) for _, line in lines for word in re.split(r"[\s,;]", line)):
        return Legend(file.name, [])
    lines = [(number, line) for number, line in lines if line.strip() != "__ignore__"]  # LabelMe's
    table = _under_headings(file)
    if table is not None:
        return table
    entries = [_entry(line) for _, line in lines]
    values = [value for _, value in entries if value is not None]
    if len(values) < len(entries) or not all(name for name, _ in entries):
        return Legend(file.name, [tidy(line) for _, line in lines])
    return _checked(
        file.name, [number for number, _ in lines], [name for name, _ in entries], values
    )


def _under_headings(file: LabelFile) -> Legend | None:
    subject = Subject([*_NAME_HEADINGS, *" ".join(_VALUE_HEADINGS).split()])
    subject.is_labelled = True
    table = read_table(file, subject)
    name = table.with_key(_NAME_HEADINGS)
    for keys in map(str.split, _VALUE_HEADINGS):
        columns = [table.with_key([key]) for key in keys]
        if name is not None and None not in columns:
            rows = list(table.stream())
            cells = ([subject.class_name(row.cell(own or 0)) for own in columns] for row in rows)
            values = [_entry(" ".join(own))[1] for own in cells]
            names = [tidy(row.cell(name)) for row in rows]
            return _checked(file.name, [row.line for row in rows], names, values)
    return None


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
