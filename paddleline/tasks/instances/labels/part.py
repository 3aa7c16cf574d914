"""Reads a data set of objects with masks, for `init`, `check` and the prepare stage."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from paddleline.image_labels.drawn import DrawnLabels
from paddleline.image_labels.inspection import inspect_images
from paddleline.image_labels.mask_files.pairs import Paired
from paddleline.image_labels.mask_files.reading import Listed, kind_of_masks, list_masks
from paddleline.image_labels.objects.annotations import Box, corners_of
from paddleline.image_labels.objects.files import holds_boxes
from paddleline.image_labels.params import MaskParams
from paddleline.labels.corrections import Corrections, Row
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Problem
from paddleline.tasks.detection.labels.audit import BoxAudit
from paddleline.tasks.detection.labels.correcting import corrected_boxes
from paddleline.tasks.instances import TASK
from paddleline.tasks.instances.labels.objects import Outlined, numbered_objects, outlined_objects
from paddleline.vision.drawing import with_patches
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.patches import from_rle, to_rle

Rle = dict[str, Any]


@dataclass
class InstanceAudit(BoxAudit):
    task: ClassVar[str] = TASK

    masks: dict[str, list[Rle]] = field(default_factory=dict)  # by image, one for each box

    def correct(self, corrections: Corrections, image: Inspected, rows: list[Row]) -> None:
        file = image.entry.file
        places = [place for _, place in corrected_boxes(self.boxes[file], rows, corrections)]
        if None in places:
            cause = "a table cannot give a new object its mask. Outline it, or write drop."
            raise corrections.fault(rows[-1], cause)
        self.masks[file] = [self.masks[file][place or 0] for place in places]
        super().correct(corrections, image, rows)

    def target(self, sample: Inspected, ids: dict[str, int]) -> dict[str, Any]:
        masks = [rle["counts"] for rle in self.masks[sample.entry.file]]
        return super().target(sample, ids) | {"masks": masks}

    def picture(self, file: str) -> Pixels:
        return with_patches(super().picture(file), list(map(from_rle, self.masks[file])))


class InstanceLabels(DrawnLabels):
    audit_class = InstanceAudit

    def recognises(self, source: Path, labels: Path | None) -> bool:
        kind = kind_of_masks(source, labels)
        return kind == "objects" if kind else holds_boxes(source, labels, outlined=True)

    def listed(self, params: MaskParams) -> Listed:
        return list_masks(params, of_objects=True)

    def inspected(
        self, listing: Listed, params: MaskParams, memo_dir: Path | None
    ) -> InstanceAudit:
        opened = inspect_images(listing, memo_dir)
        if isinstance(listing, Paired):
            found = numbered_objects(listing, opened, params)
        else:
            found = outlined_objects(listing, opened, params)
        audit = InstanceAudit(listing)
        for image, objects in found:
            boxes, audit.masks[image.entry.file] = _distinct(objects, image, listing.remarks)
            audit.set_boxes(image, boxes)
        audit.usable = [image for image in opened if image.entry.file in audit.boxes]
        return audit


def _distinct(
    objects: list[Outlined], image: Inspected, remarks: list[Problem]
) -> tuple[list[Box], list[Rle]]:
    """In one order, whichever the file had."""
    kept: list[tuple[Box, Rle]] = []
    for name, patch, kind, area in sorted(objects, key=lambda own: (own.name, own.patch.box)):
        stated = 0 if area == patch.area else area
        pair = Box(name, corners_of(patch.box), kind, area=stated), to_rle(patch, image.shape)
        if not patch.area:
            remarks.append(Problem.of(image.entry, "no_area", f"one {name} covers no pixel"))
        elif pair in kept:
            remarks.append(Problem.of(image.entry, "duplicate_box", f"one {name} is there twice"))
        else:
            kept.append(pair)
    return [box for box, _ in kept], [rle for _, rle in kept]


PART = InstanceLabels()
