"""An object on each line, in pixels: the text of OIDv4's toolkit, KITTI, DOTA and WIDER FACE."""

import re
from collections.abc import Iterator

from paddleline.errors import LineError
from paddleline.image_labels.objects.annotations import (
    Annotation,
    Box,
    Reading,
    class_name,
    corners_of,
    hull,
    is_set,
)
from paddleline.image_labels.objects.outlines import Polygons
from paddleline.labels.files import LabelFile
from paddleline.vision.images.boxes import Kind

_N = r"-?\d[\d.e+-]*"
NAMED = rf"(?m)^([^\W\d][^\n.,/]*?)((?: +{_N}){{4}}|(?: +{_N}){{14,15}}) *\r?$"
TURNED = rf"(?m)^((?:{_N} +){{8}})([^\W\d]\S*) *(\d?) *\r?$"
WIDER = r"\A.+\.jpg\s+\d+\s+(\d+ ){9}\d"


def read(file: LabelFile, reading: Reading) -> Iterator[Annotation]:
    annotation = Annotation("", file.name)
    for line, text in file.listed():
        named, turned = re.match(NAMED, text), re.match(TURNED, text)
        if named and named[1] != "DontCare":
            values = named[2].split()
            corners = corners_of(values if len(values) == 4 else values[3:7])
            annotation.boxes.append(Box(class_name(named[1]), corners, line=line))
        elif turned:
            values = turned[1].split()
            corners = hull(zip(values[::2], values[1::2], strict=True))
            kind = Kind.DIFFICULT if is_set(turned[3]) else Kind.PLAIN
            annotation.boxes.append(
                Box(class_name(turned[2]), corners, kind, line, Polygons([values]))
            )
        elif not named and not text.startswith(("imagesource:", "gsd:")):
            raise LineError(file.name, line, "the line is not a class with its box.")
    yield annotation


def read_wider(file: LabelFile, reading: Reading) -> Iterator[Annotation]:
    """An image's line is followed by the count of its faces, and a line for each."""
    annotations = []
    for line, text in file.listed():
        values = text.split()
        if not text[-1].isdecimal():
            annotations.append(Annotation(text, file.name))
        elif len(values) > 1 and any(map(int, values)):
            kind = Kind.DIFFICULT if is_set(values[7]) else Kind.PLAIN  # it is marked invalid
            annotations[-1].boxes.append(Box("face", corners_of(values[:4], "xywh"), kind, line))
    yield from annotations
