"""CVAT's own XML, for images or for a video's frames."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from paddleline.image_labels.objects.annotations import (
    Annotation,
    Box,
    Corners,
    Reading,
    class_name,
    corners_of,
    hull,
    is_set,
    joined,
    number,
    stated_size,
    turned,
)
from paddleline.image_labels.objects.outlines import Outline, Polygons, Runs, ellipse, rectangle
from paddleline.labels.files import LabelFile
from paddleline.vision.images.boxes import Kind

_WITHOUT_AREA = ("points", "polyline", "skeleton", "cuboid")


def read(file: LabelFile, reading: Reading) -> Iterator[Annotation]:
    root = file.xml()
    reading.declared += [class_name(name.text) for name in root.findall("meta//label/name")]
    for image in root.findall("image"):
        size = stated_size(image.get("width"), image.get("height"))
        split = reading.params.split_named(image.get("subset", ""))
        annotation = Annotation(image.attrib["name"], file.name, size=size, split=split)
        parts = []
        for shape in sorted(image, key=lambda shape: number(shape.get("z_order", 0))):
            group = shape.get("group_id") if shape.tag == "polygon" else None
            found = _boxes(shape, shape.get("label"), annotation, reading)
            parts += [(box, None if group == "0" else group) for box in found]
        annotation.boxes = joined(parts)
        yield annotation

    frames: dict[int, Annotation] = {}
    for track in root.findall("track"):
        for shape in track:
            frame = int(shape.attrib["frame"])
            annotation = frames.setdefault(frame, Annotation(f"frame_{frame:06}", file.name))
            if not is_set(shape.get("outside")):
                annotation.boxes += _boxes(shape, track.get("label"), annotation, reading)
    yield from frames.values()


def _boxes(
    shape: Element, label: str | None, annotation: Annotation, reading: Reading
) -> Iterator[Box]:
    if shape.tag in _WITHOUT_AREA:
        cause = f"a shape in {annotation.image} is of the kind {shape.tag}, and is left out"
        reading.remark(annotation.listed_in, "not_a_box", cause)
    elif shape.tag != "tag":
        flags = {own.get("name", "").lower() for own in shape if is_set(own.text)}
        kind = Kind.DIFFICULT if "difficult" in flags else Kind.PLAIN
        kind = Kind.CROWD if flags & {"iscrowd", "is_crowd", "crowd"} else kind
        corners, outline = _geometry(shape)
        yield Box(class_name(label), corners, kind, outline=outline)


def _geometry(shape: Element) -> tuple[Corners, Outline]:
    def values(keys: str) -> list[float]:
        return [number(shape.attrib[key]) for key in keys.split()]

    degrees = number(shape.get("rotation", 0))
    match shape.tag:
        case "polygon":
            points = [point.split(",") for point in shape.attrib["points"].split(";")]
            return hull(points), Polygons([points])
        case "mask":
            left, top, width, height = map(int, values("left top width height"))
            runs = Runs(shape.get("rle", "").split(","), (height, width), False, (top, left))
            return corners_of([left, top, width, height], "xywh"), runs
        case "ellipse":
            x, y, across, down = values("cx cy rx ry")
            corners = corners_of([x, y, 2 * across, 2 * down], "cxcywh")
            outline = ellipse(corners, degrees)
        case _:
            corners = corners_of(values("xtl ytl xbr ybr"))
            outline = rectangle(corners, degrees)
    centre = (corners[0] + corners[2]) / 2, (corners[1] + corners[3]) / 2
    return turned(corners, degrees, centre), outline
