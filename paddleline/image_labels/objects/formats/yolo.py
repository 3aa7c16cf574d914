"""YOLO's text, a file for each image, and the one list that keras-yolo has for all."""

import re
from collections.abc import Iterator

from paddleline.errors import LineError
from paddleline.image_labels.objects.annotations import (
    Annotation,
    Box,
    Corners,
    Reading,
    corners_of,
    hull,
    number,
)
from paddleline.image_labels.objects.formats.darknet import name_of, settings_files
from paddleline.image_labels.objects.outlines import Polygons
from paddleline.labels.files import LabelFile
from paddleline.labels.listing import Unclear

PAST_ANY_SHARE = 2  # tools write shares a little over 1
_KERAS_BOX = re.compile(r"\s+((?:-?[\d.]+,){4}\d+)(?=\s|$)")


class InPixels(LineError):
    pass


def read(file: LabelFile, reading: Reading) -> Iterator[Annotation]:
    annotation = Annotation("", file.name, in_shares=True)
    has_keypoints = any("kpt_shape" in own for own in settings_files(reading).values())
    for line, text in file.listed():
        try:
            label, *values = map(number, _fields(text))
            corners = _corners(values, has_keypoints)
        except ValueError as error:
            raise LineError(file.name, line, f"{error}.") from None
        if max(corners) > PAST_ANY_SHARE:
            cause = "the box is in pixels, but YOLO's numbers are shares of the image, from 0 to 1."
            raise InPixels(file.name, line, cause)
        outline = Polygons([values]) if len(values) > 5 and not has_keypoints else None
        name = _name(label, file, line, reading)
        annotation.boxes.append(Box(name, corners, line=line, outline=outline))
    yield annotation


def read_keras(file: LabelFile, reading: Reading) -> Iterator[Annotation]:
    for line, text in file.listed():
        annotation = Annotation(_KERAS_BOX.sub("", text).strip(), file.name)
        for box in _KERAS_BOX.findall(text):
            *values, label = map(number, box.split(","))
            name = _name(label, file, line, reading)
            annotation.boxes.append(Box(name, corners_of(values), line=line))
        yield annotation


def _fields(text: str) -> list[str]:
    """A comma is a decimal point only where something else separates."""
    fields = [field.strip(",") for field in text.replace(";", " ").split()]
    return list(filter(None, fields if len(fields) > 4 else re.split(r"[\s,;]+", text)))


def _corners(values: list[float], has_keypoints: bool) -> Corners:
    """A score may follow the box. An outline or a turned box has its points in place of one."""
    if len(values) <= 5 or has_keypoints:
        return corners_of(values[:4], "cxcywh")
    if len(values) % 2:
        raise ValueError(f"{len(values)} numbers follow the class: neither a box nor an outline")
    return hull(zip(values[::2], values[1::2], strict=True))


def _name(label: float, file: LabelFile, line: int, reading: Reading) -> str:
    if label < 0 or not label.is_integer():
        raise LineError(file.name, line, f"the class is {label:g}, not a whole number from 0.")
    try:
        return name_of(int(label), reading)
    except Unclear as error:
        raise Unclear(f"{file.name}:{line}: {error}") from None
