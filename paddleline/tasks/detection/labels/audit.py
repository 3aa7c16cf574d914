"""What a data set of boxes holds, and what is wrong with it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from paddleline.labels.audit import (
    UNTRAINABLE,
)
from paddleline.labels.corrections import Corrections, Row
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Problem
from paddleline.sources.source import Source
from paddleline.tasks.detection import TASK
from paddleline.tasks.detection.labels.cleaning import cleaned
from paddleline.tasks.detection.labels.correcting import corrected_boxes
from paddleline.tasks.detection.labels.sizing import suited_shape
from paddleline.vision.drawing import GREY, Mark, class_colour, marked
from paddleline.vision.images.boxes import VISIBLE_SIDE, Kind
from paddleline.vision.images.decode import Pixels, orientation
from paddleline.vision.images.params import Shape
from paddleline.vision.labels.drawn import SHEET_SIDE, DrawnAudit
from paddleline.vision.labels.inspection import inspect_images
from paddleline.vision.labels.objects.annotations import Box
from paddleline.vision.labels.objects.listing import BoxListing
from paddleline.vision.labels.objects.params import PrepareParams

FEW_BOXES = 12
MOSTLY_OUTSIDE = 0.3  # of the boxes. With more, their numbers mean something else.


@dataclass(frozen=True)
class BoxAudit(DrawnAudit):
    task: ClassVar[str] = TASK

    boxes: dict[str, list[Box]] = field(default_factory=dict)  # by image

    @classmethod
    def correct(
        cls, corrections: Corrections, labels: dict[str, Any], image: Inspected, rows: list[Row]
    ) -> None:
        file = image.entry.file
        pairs = corrected_boxes(labels["boxes"][file], rows, corrections)
        if "masks" in labels:
            if any(index is None for _, index in pairs):
                cause = "a table cannot give a new object its mask. Outline it, or write drop."
                raise corrections.fault(rows[-1], cause)
            labels["masks"][file] = [labels["masks"][file][index] for _, index in pairs]
        boxes = labels["boxes"][file] = [box for box, _ in pairs]
        image.entry.labels = tuple(dict.fromkeys(b.name for b in boxes if b.kind == Kind.PLAIN))

    def counts(self) -> Counter[str]:
        """Of the objects that must be found."""
        boxes = (box for own in self.boxes.values() for box in own)
        return Counter(box.name for box in boxes if box.kind == Kind.PLAIN)

    def as_json(self) -> dict[str, Any]:
        ignored = sum(map(len, self.boxes.values())) - self.counts().total()
        background = sum(not own for own in self.boxes.values())
        return super().as_json() | {"ignored_boxes": ignored, "background_images": background}

    def summary(self) -> Iterator[str]:
        lines = list(super().summary())
        counts = self.counts()
        most = ", ".join(f"{name} {count:,}" for name, count in counts.most_common(8))
        more = ", and other classes" if len(counts) > 8 else ""
        lines.insert(len(self.reading) + 1, f"{counts.total():,} boxes: {most}{more}")
        yield from lines

    def target(self, image: Inspected) -> dict[str, Any]:
        boxes = self.boxes[image.entry.file]
        objects = [(self.classes.index(box.name), box.corners, int(box.kind)) for box in boxes]
        areas = [box.area for box in boxes]
        return {"shape": image.shape, "objects": objects} | ({"areas": areas} if any(areas) else {})

    def suited_shape(self) -> Shape:
        return suited_shape((image.shape, self.boxes[image.entry.file]) for image in self.images)

    def picture(self, file: str) -> Pixels:
        """What the boxes are drawn on."""
        return self.pixels_of(file)

    def drawn(self, file: str) -> Pixels:
        marks = [
            Mark(corners, name, GREY if kind else class_colour(self.classes.index(name)))
            for name, corners, kind, *_ in self.boxes[file]
        ]
        return marked(self.picture(file), marks, SHEET_SIDE)


def audit_boxes(
    listed: BoxListing, params: PrepareParams, memo_dir: Path | None, for_training: bool
) -> BoxAudit:
    source, listing, annotations = listed
    opened, unreadable = inspect_images(listing.entries, source, memo_dir)
    listing.unusable += unreadable
    images = []
    boxes = {}
    of_boxes = []
    for image in opened:
        file = image.entry.file
        turn = cache(partial(_orientation, source, file))
        own, problems = cleaned(annotations[file], file, image.shape, turn)
        if own is None:
            listing.unusable += problems
            continue
        of_boxes += problems
        image.entry.labels = tuple(dict.fromkeys(box.name for box in own if box.kind == Kind.PLAIN))
        boxes[file] = own
        images.append(image)

    count = sum(len(annotations[file].boxes) for file in boxes)
    of_boxes += [Problem(UNTRAINABLE, None, None, why) for why in _misread(of_boxes, count)]
    if images and for_training:
        of_boxes += too_small(images, boxes)
    return BoxAudit.of(source, listing, images, params, for_training, of_boxes, boxes=boxes)


def _orientation(source: Source, file: str) -> int:
    return orientation(source.read(file))


def _misread(problems: list[Problem], count: int) -> Iterator[str]:
    wrong = [own for own in problems if own.kind in ("outside_image", "swapped_corners")]
    lost = [own for own in wrong if own.kind == "swapped_corners" or "dropped" in own.message]
    if len(lost) > max(MOSTLY_OUTSIDE * count, FEW_BOXES):
        yield (
            f"{len(lost):,} of {count:,} boxes lie outside their images or have swapped corners, "
            f"so their numbers mean something else than the format says. {lost[0].message}."
        )


def too_small(images: list[Inspected], boxes: dict[str, list[Box]]) -> Iterator[Problem]:
    shape = suited_shape((image.shape, boxes[image.entry.file]) for image in images)
    for image in images:
        scale = np.divide(shape, image.shape).min()
        for name, (x0, y0, x1, y1), *_ in boxes[image.entry.file]:
            side = min(x1 - x0, y1 - y0) * scale
            if side < VISIBLE_SIDE:
                cause = f"one {name} is {side:.1f} px across at {shape[0]}x{shape[1]}, init's size"
                yield Problem.of(image.entry, "too_small", f"{cause}. See preprocess.size")
