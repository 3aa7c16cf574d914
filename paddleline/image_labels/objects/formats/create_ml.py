"""Apple's Create ML JSON, which Roboflow and labelImg export."""

from collections.abc import Iterator

from paddleline.image_labels.objects.annotations import (
    Annotation,
    Box,
    Reading,
    class_name,
    corners_of,
)
from paddleline.labels.files import LabelFile


def read(file: LabelFile, reading: Reading) -> Iterator[Annotation]:
    for record in file.json():
        annotation = Annotation(record.get("image") or record["imagefilename"], file.name)
        for found in record["annotations"] if "annotations" in record else record["annotation"]:
            values = [found["coordinates"][key] for key in ("x", "y", "width", "height")]
            annotation.boxes.append(Box(class_name(found["label"]), corners_of(values, "cxcywh")))
        yield annotation
