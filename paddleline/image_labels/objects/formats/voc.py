"""Pascal VOC's XML, a file for each image."""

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
    stated_size,
)
from paddleline.labels.files import LabelFile
from paddleline.vision.images.boxes import Kind


def read(file: LabelFile, reading: Reading) -> Iterator[Annotation]:
    root = file.xml()
    for element in root.iter():
        element.tag = element.tag.lower()
    size = stated_size(_text(root, "size/width"), _text(root, "size/height"))
    annotation = Annotation(_text(root, "filename"), file.name, size=size)
    for found in root.findall("object") or root.findall("objects/object"):  # but not their parts
        if not is_set(_text(found, "deleted")):
            kind = Kind.DIFFICULT if is_set(_text(found, "difficult")) else Kind.PLAIN
            annotation.boxes.append(Box(class_name(_text(found, "name")), _corners(found), kind))
    yield annotation


def _corners(found: Element) -> Corners:
    if found.find("bndbox") is not None:
        return corners_of([_text(found, f"bndbox/{key}") for key in "xmin ymin xmax ymax".split()])
    points = found.findall("polygon/pt")  # as MIT's LabelMe writes, and CVAT for it
    if not points:
        raise ValueError("an object has no bndbox")
    return hull((_text(point, "x"), _text(point, "y")) for point in points)


def _text(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()
