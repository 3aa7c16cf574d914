"""Finds the files that hold boxes, by their content, and reads them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from paddleline.config.section import given
from paddleline.data.names import some
from paddleline.errors import LineError, UserError
from paddleline.image_labels.images import Images, open_source
from paddleline.image_labels.objects.annotations import Annotation, Reading
from paddleline.image_labels.objects.formats import (
    coco,
    create_ml,
    cvat,
    label_studio,
    labelme,
    lines,
    table,
    voc,
    yolo,
)
from paddleline.image_labels.objects.formats.darknet import YAML_SUFFIXES
from paddleline.image_labels.objects.outlines import is_more_than_a_box
from paddleline.image_labels.pairing import Pairing
from paddleline.image_labels.params import BoxParams
from paddleline.image_labels.prelabelled import Prelabelled
from paddleline.labels.files import LabelFile
from paddleline.labels.listing import Problem, Unclear
from paddleline.labels.params import setting
from paddleline.sources.archives import is_archive
from paddleline.sources.filenames import Split, stem_of
from paddleline.sources.source import Folder
from paddleline.vision.images.boxes import Kind

MAX_BOXES = 10_000  # in one image
_HEAD_BYTES = 100_000
_SAMPLES = 20  # of a folder's files, to recognise data by
_WRONG_VALUE = (AttributeError, IndexError, KeyError, TypeError, ValueError)


class NoObjects(Unclear):
    pass


class Format(NamedTuple):
    title: str
    suffixes: tuple[str, ...]
    sign: str  # a pattern that the start of its files has
    read: Callable[[LabelFile, Reading], Iterator[Annotation]]
    per_image: bool = False
    lists_background: bool = False  # whether an image without objects is sure to be in its files


# A file belongs to the first that it fits. Of two exports that say as much, the first is read.
FORMATS = {
    "labelme": Format("LabelMe", (".json",), r'"shapes"\s*:\s*\[', labelme.read, per_image=True),
    "jingling": Format("JingLing", (".json",), r'"time_labeled"', labelme.read_jingling, True),
    "label_studio": Format(
        "Label Studio",
        (".json",),
        r'"(original_width|rectanglelabels|was_cancelled)"',
        label_studio.read,
        lists_background=True,
    ),
    "create_ml": Format("Create ML", (".json",), r'"coordinates"\s*:\s*\{', create_ml.read),
    "coco": Format(
        "COCO",
        (".json",),
        r'"(file_name|category_id|categories)"',
        coco.read,
        lists_background=True,
    ),
    "cvat": Format("CVAT", (".xml",), r"<annotations[\s>]", cvat.read, lists_background=True),
    "voc": Format("Pascal VOC", (".xml",), r"(?i)<annotation[\s>]", voc.read, per_image=True),
    "wider": Format("WIDER FACE", (".txt",), lines.WIDER, lines.read_wider),
    "yolo": Format(
        "YOLO", (".txt",), r"(?m)^\s*\d[\d.e+]*([ \t,;]+-?[\d.][\d.e+-]*){4,}\W*$", yolo.read, True
    ),
    "keras": Format("keras-yolo", (".txt",), r"\.[A-Za-z]+ +(-?[\d.]+,){4}\d+", yolo.read_keras),
    "lines": Format(
        "lines of text", (".txt",), f"{lines.NAMED}|{lines.TURNED[4:]}", lines.read, True
    ),
    "table": Format("a table", (".csv", ".tsv", ".xlsx", ".parquet", ".txt"), r"\A", table.read),
}


@dataclass
class Export:
    """All the files of one format."""

    layout: str
    reading: Reading
    annotations: list[Annotation] = field(default_factory=list)
    faults: dict[str, Problem] = field(default_factory=dict)  # by the one image's file

    @property
    def format(self) -> Format:
        return FORMATS[self.layout]

    @property
    def box_count(self) -> int:
        """A file of all may repeat those for each split."""
        if self.format.per_image:
            return sum(len(own.boxes) for own in self.annotations)
        distinct = {(own.image, *(box.corners for box in own.boxes)) for own in self.annotations}
        return sum(len(boxes) for _, *boxes in distinct)

    def split_of_labels(self, file: str, pairing: Pairing) -> Split | None:
        return pairing.split_in_path(file) if self.format.per_image else pairing.split_of_file(file)


def holds_boxes(source: Path, labels: Path | None, outlined: bool = False) -> bool:
    """From a sample of each folder's files. With `outlined`, half must have outlines."""
    params = BoxParams(source=source, **({"labels": labels} if labels else {}))
    reading, names = _opened(params)
    by_folder = defaultdict(list)
    for name in names:
        by_folder[name.rpartition("/")[0], name.rpartition(".")[2]].append(name)
    sample = [name for own in by_folder.values() for name in own[:: len(own) // _SAMPLES + 1]]
    for layout, files in _by_format(sample, reading).items():
        try:
            export = _read(layout, files, reading)
        except UserError:
            if layout != "table" or any(table.is_headed_as_boxes(name, reading) for name in files):
                return not outlined
        else:
            boxes = [box for own in export.annotations for box in own.boxes][:MAX_BOXES]
            if outlined and sum(is_more_than_a_box(b.outline) for b in boxes) >= len(boxes) / 2 > 0:
                return True
            if not outlined and (boxes or export.faults):
                return True
    return False


def read_export(params: BoxParams) -> Export:
    reading, names = _opened(params)
    exports = []
    prelabelled = Prelabelled(reading.holder)
    found = _by_format(names, reading)
    for layout, files in found.items():
        if params.layout not in ("auto", layout):
            continue
        if FORMATS[layout].per_image:
            files = _with_siblings(files, names, FORMATS[layout], reading)
        else:  # a corrected file replaces the predictions that were written beside it
            files = [name for name in files if not prelabelled.is_uncorrected(name)] or files
        export = _read(layout, files, reading)
        if export.box_count or export.faults:
            exports.append(export)
    if not exports:
        sought = "any format" if params.layout == "auto" else FORMATS[params.layout].title
        hint = "See docs/detection.md for the formats."
        if "table" in found:
            hint = f"In {some(found['table'])}, no rows of images follow headings such as xmin."
        raise NoObjects(f"No file holds boxes in {sought}. {hint}")
    if len(exports) == 1:
        return exports[0]
    if prelabelled.unrecorded or prelabelled.written(".txt"):
        return _corrected_export(exports, prelabelled)
    if len({export.box_count for export in exports}) > 1:
        counts = ", ".join(f"{own.layout} has {own.box_count:,} boxes" for own in exports)
        raise Unclear(f"The labels come in formats that differ: {counts}. Set {setting('layout')}.")
    pairing = Pairing(reading.images, params)
    return max(exports, key=lambda export: _what_it_adds(export, pairing))


def _corrected_export(exports: list[Export], prelabelled: Prelabelled) -> Export:
    """Of the formats in which `predict --out` wrote the objects, the one that was worked on."""

    def is_corrected(export: Export) -> bool:
        files = {own.listed_in for own in export.annotations} | export.faults.keys()
        if export.layout == "yolo":  # a file may have been deleted with its last object
            files |= {name for name in prelabelled.written(".txt") if stem_of(name) != "classes"}
        return not all(map(prelabelled.is_uncorrected, files))

    corrected = list(filter(is_corrected, exports))
    if len(corrected) > 1:
        layouts = " and ".join(export.layout for export in corrected)
        raise Unclear(f"Predictions may have been corrected in {layouts}. Set {setting('layout')}.")
    if corrected:
        return corrected[0]
    export = min(exports, key=lambda export: export.layout != "yolo")
    export.reading.facts.append("These are a model's predictions, and none has been corrected")
    return export


def _what_it_adds(export: Export, pairing: Pairing) -> tuple[bool, bool]:
    """To its boxes: outlines or objects to ignore, and splits. A conversion often drops one."""
    boxes = (box for own in export.annotations for box in own.boxes)
    files = {own.listed_in for own in export.annotations}
    named_splits = (export.split_of_labels(file, pairing) for file in files)
    return (
        any(box.kind != Kind.PLAIN or is_more_than_a_box(box.outline) for box in boxes),
        any(own.split for own in export.annotations) or any(named_splits),
    )


def _opened(params: BoxParams) -> tuple[Reading, list[str]]:
    """With the names of the files that may hold labels, in the order in which to read them."""
    source = open_source(params.source, params.name_encoding or params.encoding)
    is_picture = Prelabelled(source).is_picture
    images = Images(source, [name for name in Images(source).files if not is_picture(name)])
    labels = given(params.labels)
    if labels and labels.suffix.lower() in YAML_SUFFIXES:  # which only says where the labels are
        labels = None
    if labels and not labels.is_dir() and not is_archive(labels):
        return Reading(images, Folder(labels.parent), params), [labels.name]
    holder = open_source(labels) if labels else source
    suffixes = tuple(suffix for own in FORMATS.values() for suffix in own.suffixes)
    names = [name for name in holder.names if name.lower().endswith(suffixes)]
    wanted = params.label_file
    if wanted:
        names = [name for name in names if name == wanted or fnmatchcase(f"/{name}", f"*/{wanted}")]
        if not names:
            raise UserError(f"{setting('label_file', wanted)} matches no file in {holder.path}.")
    elif any("instances_" in name for name in names):  # COCO has the people again, and only those
        names = [name for name in names if "person_keypoints_" not in name]
    return Reading(images, holder, params), sorted(names, key=holder.position)


def _by_format(names: list[str], reading: Reading) -> dict[str, list[str]]:
    files: dict[str, list[str]] = {layout: [] for layout in FORMATS}
    for name in sorted(names, key=reading.holder.position):
        with suppress(OSError):
            # The signs are ASCII, which every usual encoding holds once its NULs are gone.
            head = reading.holder.read(name, _HEAD_BYTES).translate(None, b"\0\xef\xbb\xbf\xfe\xff")
            files.get(_layout_of(name, head.decode("latin-1"), reading), []).append(name)
    if len(files["lines"]) < len(files["yolo"]):  # they are YOLO's with a mistake
        del files["lines"]
    return {layout: own for layout, own in files.items() if own}


def _layout_of(name: str, head: str, reading: Reading) -> str:
    for layout, form in FORMATS.items():
        if name.lower().endswith(form.suffixes) and re.search(form.sign, head):
            is_one_images = name.lower().endswith(".txt") and _names_an_image(name, reading)
            if layout != "lines" or is_one_images:
                return "" if layout == "table" and is_one_images else layout
    return ""


def _with_siblings(files: list[str], names: list[str], form: Format, reading: Reading) -> list[str]:
    """An image's file may be empty, or damaged. That image must not pass for one without a file."""
    own = set(files)
    similar = (name for name in names if name.lower().endswith(form.suffixes))
    return [name for name in similar if name in own or _names_an_image(name, reading)]


def _names_an_image(name: str, reading: Reading) -> bool:
    return reading.images.has_stem_of(stem_of(name))


def _read(layout: str, files: list[str], reading: Reading) -> Export:
    export = Export(layout, replace(reading, declared=[], facts=[], remarks=[], memo={}))
    for name in files:
        try:
            export.annotations += _annotations_in(name, export)
        except UserError as error:
            if not export.format.per_image or isinstance(error, Unclear):
                raise
            kind = "pixels_for_shares" if isinstance(error, yolo.InPixels) else "unreadable_labels"
            line = error.line if isinstance(error, LineError) else None
            export.faults[name] = Problem(kind, name, line, str(error).removesuffix("."))
    return export


def _annotations_in(name: str, export: Export) -> list[Annotation]:
    reading = export.reading
    file = LabelFile(reading.holder, name, reading.params.encoding)
    try:
        annotations = list(export.format.read(file, reading))
    except _WRONG_VALUE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise UserError(f"{name} cannot be read as {export.format.title}: {cause}.") from None
    reading.remarks += file.remarks
    if not all(isinstance(annotation.image, str) for annotation in annotations):
        raise UserError(f"{name}: an image's name is not text.")
    if any(len(annotation.boxes) > MAX_BOXES for annotation in annotations):
        raise UserError(f"{name}: an image has over {MAX_BOXES:,} boxes. Cut it into tiles.")
    return annotations
