"""What a data set of boxes holds, and what is wrong with it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from paddleline.image_labels.drawn import SHEET_SIDE, DrawnAudit
from paddleline.image_labels.inspection import inspect_images
from paddleline.image_labels.objects.annotations import Box
from paddleline.image_labels.objects.listing import BoxListing
from paddleline.labels.audit import UNTRAINABLE
from paddleline.labels.corrections import Corrections, Row
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Problem
from paddleline.sources.source import Source
from paddleline.tasks.detection import TASK
from paddleline.tasks.detection.labels.cleaning import cleaned
from paddleline.tasks.detection.labels.correcting import corrected_boxes
from paddleline.vision.drawing import GREY, Mark, class_colour, marked
from paddleline.vision.images.boxes import VISIBLE_SIDE, Kind
from paddleline.vision.images.decode import Pixels, orientation
from paddleline.vision.images.params import STRIDE, Shape

FEW_BOXES = 12
MOSTLY_OUTSIDE = 0.3  # of the boxes. With more, their numbers mean something else.

LONG_SIDES = (320, 384, 448, 512, 640, 800)
LONGEST_ON_A_CPU = 512
CLEAR_SIDE = 16  # pixels: two of the finest cells
SMALL_SHARE = 0.25  # of a class's objects, that may be smaller than that
ODD_SHARE = 0.1  # of the images, that may be of another shape than the input


@dataclass
class BoxAudit(DrawnAudit):
    task: ClassVar[str] = TASK

    boxes: dict[str, list[Box]] = field(default_factory=dict)  # by image

    def correct(self, corrections: Corrections, image: Inspected, rows: list[Row]) -> None:
        pairs = corrected_boxes(self.boxes[image.entry.file], rows, corrections)
        self.set_boxes(image, [box for box, _ in pairs])

    def set_boxes(self, image: Inspected, boxes: list[Box]) -> None:
        self.boxes[image.entry.file] = boxes
        image.entry.labels = tuple(dict.fromkeys(b.name for b in boxes if b.kind == Kind.PLAIN))

    def by_image(self) -> list[list[Box]]:
        return [self.boxes[image.entry.file] for image in self.usable]

    def counts(self) -> Counter[str]:
        """Of the objects that must be found."""
        return Counter(box.name for own in self.by_image() for box in own if box.kind == Kind.PLAIN)

    def ignored(self) -> Counter[Kind]:
        return Counter(box.kind for own in self.by_image() for box in own if box.kind != Kind.PLAIN)

    def as_json(self) -> dict[str, Any]:
        background = sum(not own for own in self.by_image())
        counts = {"ignored_boxes": self.ignored().total(), "background_images": background}
        return super().as_json() | counts

    def figures(self) -> Iterator[str]:
        counts = self.counts()
        most = ", ".join(f"{name} {count:,}" for name, count in counts.most_common(8))
        yield f"{counts.total():,} boxes: {most}{', and other classes' * (len(counts) > 8)}"
        marked_as = [f"{n:,} marked as {kind.name.lower()}" for kind, n in self.ignored().items()]
        if marked_as:
            yield f"Neither learned nor scored: {' and '.join(marked_as)}"

    def completed(self, params: Any, for_training: bool) -> Self:
        if for_training and self.usable:
            self.problems += _too_small(self)
        return super().completed(params, for_training)

    def target(self, sample: Inspected, ids: dict[str, int]) -> dict[str, Any]:
        boxes = self.boxes[sample.entry.file]
        objects = [(ids[box.name], box.corners, int(box.kind)) for box in boxes]
        areas = [box.area for box in boxes]
        return {"shape": sample.shape, "objects": objects} | (
            {"areas": areas} if any(areas) else {}
        )

    def suited_shape(self, longest: int = LONGEST_ON_A_CPU) -> Shape:
        images = ((image.shape, self.boxes[image.entry.file]) for image in self.usable)
        return suited_shape(images, longest)

    def picture(self, file: str) -> Pixels:
        """What the boxes are drawn on."""
        return self.pixels_of(file)

    def drawn(self, file: str) -> Pixels:
        marks = [
            Mark(corners, name, GREY if kind else class_colour(self.classes.index(name)))
            for name, corners, kind, *_ in self.boxes[file]
        ]
        return marked(self.picture(file), marks, SHEET_SIDE)


def audit_boxes(listing: BoxListing, memo_dir: Path | None) -> BoxAudit:
    audit = BoxAudit(listing)
    for image in inspect_images(listing, memo_dir):
        file = image.entry.file
        turn = cache(partial(_orientation, listing.source, file))
        boxes, problems = cleaned(listing.annotations[file], file, image.shape, turn)
        if boxes is None:
            listing.unusable += problems
        else:
            audit.problems += problems
            audit.usable.append(image)
            audit.set_boxes(image, boxes)
    count = sum(len(listing.annotations[file].boxes) for file in audit.boxes)
    audit.problems += [
        Problem(UNTRAINABLE, None, None, why) for why in _misread(audit.problems, count)
    ]
    return audit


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


def _too_small(audit: BoxAudit) -> Iterator[Problem]:
    shape = audit.suited_shape()
    for image, boxes in zip(audit.usable, audit.by_image(), strict=True):
        scale = np.divide(shape, image.shape).min()
        for name, (x0, y0, x1, y1), *_ in boxes:
            side = min(x1 - x0, y1 - y0) * scale
            if side < VISIBLE_SIDE:
                cause = f"one {name} is {side:.1f} px across at {shape[0]}x{shape[1]}, init's size"
                yield Problem.of(image.entry, "too_small", f"{cause}. See preprocess.size")


def suited_shape(
    images: Iterable[tuple[Shape, list[Box]]], longest: int = LONGEST_ON_A_CPU
) -> Shape:
    """The smallest at which every class is seen clearly, in the images' own proportions."""
    shapes = []
    by_class = defaultdict(list)
    for shape, boxes in images:
        shapes.append(shape)
        for name, (x0, y0, x1, y1), *_ in boxes:
            by_class[name].append(math.sqrt((x1 - x0) * (y1 - y0)) / max(shape))
    smallest = min((np.quantile(own, SMALL_SHARE) for own in by_class.values()), default=1)
    longs = np.max(shapes, axis=1)
    side = next((side for side in LONG_SIDES if side * smallest >= CLEAR_SIDE), LONG_SIDES[-1])
    side = min(side, longest, 2 * np.median(longs), max(np.median(longs), LONG_SIDES[0]))
    shares = np.quantile(np.divide(shapes, longs[:, None]), 1 - ODD_SHARE, axis=0)
    height, width = (STRIDE * max(2, math.ceil(side * share / STRIDE - 0.1)) for share in shares)
    return height, width
