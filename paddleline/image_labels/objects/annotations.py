"""The one form that every format of label file is read into."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from paddleline.image_labels.images import Images
from paddleline.image_labels.objects.outlines import Outline, Polygons
from paddleline.image_labels.params import BoxParams
from paddleline.labels.listing import Problem
from paddleline.sources.filenames import Split
from paddleline.sources.source import Source
from paddleline.sources.text import tidy
from paddleline.vision.images.boxes import Kind
from paddleline.vision.images.decode import MAX_PIXELS

Corners = tuple[float, float, float, float]

UNNAMED = "object"  # the class of boxes that have none


class Box(NamedTuple):
    name: str
    corners: Corners
    kind: Kind = Kind.PLAIN
    line: int | None = None
    outline: Outline | None = None
    area: float = 0  # if the file states one. In COCO's, that is the mask's.


@dataclass
class Annotation:
    """What a label file says of one image."""

    image: str  # as it is written there
    listed_in: str
    boxes: list[Box] = field(default_factory=list)
    size: tuple[float, float] | None = None  # width and height, if the file states them
    in_shares: bool = False  # of the image's sides, and not in pixels
    split: Split | None = None
    group: str | None = None
    erased: list[tuple[str, Outline]] = field(default_factory=list)  # as LabelMe's `__ignore__`

    def canvas(self, shape: tuple[int, int]) -> tuple[np.ndarray, tuple[int, int]]:
        """A blank at the stated size, or else the image's, and the scale to paint on it at."""
        width, height = map(round, self.size or shape[::-1])
        if not 0 < width * height <= MAX_PIXELS:
            raise ValueError(f"no image is {width}x{height}")
        return np.zeros((height, width), np.uint8), (width, height) if self.in_shares else (1, 1)


@dataclass
class Reading:
    """What the readers are given, and where they note all that is not an image's."""

    images: Images
    holder: Source  # of the label files
    params: BoxParams
    declared: list[str] = field(default_factory=list)  # classes, in the files' order
    facts: list[str] = field(default_factory=list)
    remarks: list[Problem] = field(default_factory=list)
    memo: dict[str, Any] = field(default_factory=dict)  # what a format looks up once

    def remark(self, file: str, kind: str, cause: str) -> None:
        self.remarks.append(Problem.of_file(file, kind, cause))


def number(value: Any) -> float:
    """Raises ValueError. Some locales write a comma for the point."""
    try:
        result = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not math.isfinite(result):
        raise ValueError(f"{str(value)[:40]!r} is not a number")
    return result


def class_name(value: Any) -> str:
    name = tidy(str(value)) if value is not None else ""
    if not name:
        raise ValueError("a box has no class")
    return name


def corners_of(values: Sequence[Any], form: str = "xyxy") -> Corners:
    if len(values) != 4:
        raise ValueError(f"a box has {len(values)} numbers, not 4")
    x, y, a, b = map(number, values)
    if form == "xywh":
        return x, y, x + a, y + b
    return (x - a / 2, y - b / 2, x + a / 2, y + b / 2) if form == "cxcywh" else (x, y, a, b)


def hull(points: Iterable[Sequence[Any]]) -> Corners:
    """The box around an outline."""
    xs, ys = zip(*((number(x), number(y)) for x, y in points), strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def joined(parts: Sequence[tuple[Box, Any]]) -> list[Box]:
    """Each comes with its group or None. A group's polygons of one class are a single object."""
    objects: dict[object, Box] = {}
    for place, (box, group) in enumerate(parts):
        is_part = group is not None and isinstance(box.outline, Polygons)
        key = (box.name, str(group)) if is_part else place
        first = objects.setdefault(key, box)
        if first is not box:
            assert isinstance(first.outline, Polygons) and isinstance(box.outline, Polygons)
            corners = hull(np.reshape([first.corners, box.corners], (-1, 2)).tolist())
            outline = Polygons([*first.outline.rings, *box.outline.rings])
            objects[key] = first._replace(corners=corners, outline=outline)
    return list(objects.values())


def turned(corners: Corners, degrees: float, pivot: tuple[float, float]) -> Corners:
    """The box around one that is turned clockwise."""
    if not degrees:
        return corners
    turn = complex(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))
    centre = complex(*pivot)
    points = [(complex(x, y) - centre) * turn + centre for x in corners[::2] for y in corners[1::2]]
    return hull((point.real, point.imag) for point in points)


def stated_size(width: Any, height: Any) -> tuple[float, float] | None:
    """Tools write 0 where they did not know."""
    size = number(width or 0), number(height or 0)
    return size if min(size) > 0 else None


def is_set(flag: Any) -> bool:
    return str(flag).strip().lower() in ("1", "1.0", "true", "yes")
