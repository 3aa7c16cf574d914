"""LabelMe's JSON, a file for each image, which AnyLabeling writes too; and JingLing's."""

import math
from collections.abc import Iterator

from paddleline.image_labels.objects.annotations import (
    Annotation,
    Box,
    Reading,
    class_name,
    corners_of,
    hull,
    is_set,
    joined,
    stated_size,
)
from paddleline.image_labels.objects.outlines import Polygons, ellipse, rectangle
from paddleline.labels.files import LabelFile
from paddleline.vision.images.boxes import Kind

IGNORED = "__ignore__"
_WITHOUT_AREA = ("point", "points", "line", "linestrip")


def read(file: LabelFile, reading: Reading) -> Iterator[Annotation]:
    document = file.json()
    size = stated_size(document.get("imageWidth"), document.get("imageHeight"))
    annotation = Annotation(document.get("imagePath") or "", file.name, size=size)
    parts = []
    for shape in document["shapes"]:
        form, points = shape.get("shape_type"), shape["points"]
        if form in _WITHOUT_AREA:
            reading.remark(file.name, "not_a_box", f"the {form} {shape['label']} is left out")
            continue
        corners = hull(points)  # a rectangle's two come in the order in which they were drawn
        outline = Polygons([points]) if len(points) > 2 else None  # a `mask` has two, as a box
        if form == "circle":
            corners = corners_of([*points[0], *[2 * math.dist(*points)] * 2], "cxcywh")
            outline = ellipse(corners)
        elif form == "rectangle":
            outline = rectangle(corners)
        if shape["label"] in (IGNORED, "_background_"):
            annotation.erased.append((shape["label"], outline or rectangle(corners)))
            continue
        is_difficult = is_set(shape.get("difficult") or (shape.get("flags") or {}).get("difficult"))
        kind = Kind.DIFFICULT if is_difficult else Kind.PLAIN
        group = shape.get("group_id") if form in (None, "polygon") else None
        parts.append((Box(class_name(shape["label"]), corners, kind, outline=outline), group))
    annotation.boxes = joined(parts)
    yield annotation


def read_jingling(file: LabelFile, reading: Reading) -> Iterator[Annotation]:
    """Colabeler's JSON, which also is a file for each image."""
    document = file.json()
    size = document.get("size", {})
    annotation = Annotation(
        document["path"], file.name, size=stated_size(size.get("width"), size.get("height"))
    )
    for found in document["outputs"].get("object", ()):
        if "polygon" in found:
            own = found["polygon"]
            points = [(own[f"x{n}"], own[f"y{n}"]) for n in range(1, len(own) // 2 + 1)]
            box = Box(class_name(found["name"]), hull(points), outline=Polygons([points]))
        else:
            corners = corners_of([found["bndbox"][key] for key in ("xmin", "ymin", "xmax", "ymax")])
            box = Box(class_name(found["name"]), corners)
        annotation.boxes.append(box)
    yield annotation
