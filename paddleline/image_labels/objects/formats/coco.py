"""COCO's JSON, which Roboflow, CVAT and Label Studio export too."""

from collections.abc import Iterator
from typing import Any

from paddleline.errors import UserError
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
from paddleline.image_labels.objects.outlines import Outline, Polygons, Runs
from paddleline.labels.files import LabelFile
from paddleline.vision.images.boxes import Kind
from paddleline.vision.images.decode import MAX_PIXELS

MOST_CROWDS = 1 / 3  # of the objects. COCO has one in a hundred.


def read(file: LabelFile, reading: Reading) -> Iterator[Annotation]:
    document = file.json()
    records = document.get("annotations") if isinstance(document, dict) else None
    if not records or not any(own.get("bbox") or own.get("segmentation") for own in records):
        return  # captions, results, or the images of a test set alone
    names = {str(own["id"]): class_name(own["name"]) for own in document["categories"]}
    images = {}
    for image in document["images"]:
        if str(image["id"]) in images:
            raise UserError(f"{file.name}: two images have the id {image['id']}.")
        size = stated_size(image.get("width"), image.get("height"))
        images[str(image["id"])] = Annotation(image["file_name"], file.name, size=size)

    are_masks = _crowds_are_masks(records)
    if are_masks:
        reading.facts.append(
            f"{file.name}: iscrowd marks every painted mask, so each is one object"
        )
    for record in records:
        image, category = str(record["image_id"]), str(record["category_id"])
        if category not in names:
            raise UserError(
                f"{file.name}: a box has the category_id {category}, which is not among its "
                f"categories ({', '.join(list(names)[:12])}). Do they count from different starts?"
            )
        corners = _corners(record)
        if image not in images:
            reading.remark(
                file.name, "no_image", f"a box is for image {image}, which is not listed"
            )
        elif corners is None:
            reading.remark(file.name, "no_area", f"an object in image {image} has no box")
        else:
            kind = _kind(record, are_masks)
            box = Box(names[category], corners, kind, None, _outline(record), _area(record))
            images[image].boxes.append(box)
    used = {str(record["category_id"]) for record in records}
    parents = {own.get("supercategory") for own in document["categories"]}
    by_id = sorted(names, key=lambda id_: (len(id_), id_))
    reading.declared += [names[id_] for id_ in by_id if id_ in used or names[id_] not in parents]
    yield from images.values()


def _corners(record: dict[str, Any]) -> Corners | None:
    if record.get("bbox"):
        return corners_of(record["bbox"], "xywh")
    outlines = record.get("segmentation")
    if not outlines or not isinstance(outlines, list):
        return None
    values = [value for outline in outlines for value in outline]
    return hull(zip(values[::2], values[1::2], strict=True))


def _outline(record: dict[str, Any]) -> Outline | None:
    shape = record.get("segmentation")
    if isinstance(shape, dict):
        return Runs(shape.get("counts", ()), shape.get("size", ()), by_column=True)
    return Polygons(shape) if isinstance(shape, list) and any(shape) else None


def _area(record: dict[str, Any]) -> float:
    area = record.get("area")
    return area if isinstance(area, int | float) and 0 < area < MAX_PIXELS else 0


def _crowds_are_masks(records: list[dict[str, Any]]) -> bool:
    """CVAT and many scripts set iscrowd on whatever has run lengths. Real crowds are rare."""
    crowds = [own for own in records if is_set(own.get("iscrowd"))]
    if not crowds or crowds != [
        own for own in records if isinstance(own.get("segmentation"), dict)
    ]:
        return False
    is_from_cvat = all("occluded" in own.get("attributes", ()) for own in crowds)
    return is_from_cvat or len(crowds) > MOST_CROWDS * len(records)


def _kind(record: dict[str, Any], are_masks: bool) -> Kind:
    if is_set(record.get("iscrowd")) and not are_masks:
        return Kind.CROWD
    return Kind.DIFFICULT if is_set(record.get("ignore")) else Kind.PLAIN
