"""A user's corrections to an image's boxes: another class for one, one fewer, or one more."""

import numpy as np

from paddleline.image_labels.objects.annotations import Box, corners_of
from paddleline.labels.corrections import Corrections, Row
from paddleline.labels.doubts import NO_CLASS, PLACE
from paddleline.vision.images.boxes import areas, iou

SAME_BOX = 0.9  # IoU


def corrected_boxes(
    boxes: list[Box], rows: list[Row], corrections: Corrections
) -> list[tuple[Box, int | None]]:
    """Each with its place among `boxes`, unless it is new."""
    names: dict[int, str | None] = {}
    added: dict[Box, None] = {}
    for row in rows:
        name = corrections.class_in(row, row.correction)
        meant = _meant(boxes, row, corrections)
        if not meant and name:
            added[Box(name, corners_of(row.place.split()))] = None
        if any(names.setdefault(index, name) != name for index in meant):
            raise corrections.fault(row, "this object has another correction on an earlier line.")
    renamed = ((names.get(index, box.name), box, index) for index, box in enumerate(boxes))
    kept = [(box._replace(name=name), index) for name, box, index in renamed if name]
    return [*kept, *((box, None) for box in added)]


def _meant(boxes: list[Box], row: Row, corrections: Corrections) -> list[int]:
    """The objects that a row is about. None where it gives the place of one that has no label."""
    label = corrections.class_in(row, row.label) if row.label else None
    found = [index for index, box in enumerate(boxes) if label in (None, box.name)]
    if not row.place:
        if len({boxes[index].name for index in found}) != 1 or row.label == NO_CLASS:
            raise corrections.fault(row, f"say which object is meant, under label or {PLACE}.")
        return found
    try:
        place = np.array(corners_of(row.place.split()))
    except ValueError:
        place = np.zeros(4)
    if areas(place) <= 0:
        raise corrections.fault(row, f"the {PLACE} must be xmin ymin xmax ymax, not {row.place}.")
    overlaps = {index: float(iou(np.array(boxes[index].corners), place)) for index in found}
    nearest = max(overlaps, key=overlaps.__getitem__, default=None)
    if nearest is not None and overlaps[nearest] >= SAME_BOX:
        return [nearest]
    if label:
        raise corrections.fault(row, f"no {label} is labelled at {row.place}.")
    return []
