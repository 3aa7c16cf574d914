"""What a data set of boxes holds, and what is wrong with it."""

import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from PIL import Image

from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Problem
from paddleline.labels.splits import assign_splits
from paddleline.sources.manifest import Manifest, Sample
from paddleline.sources.source import Source
from paddleline.tasks.detection import TASK
from paddleline.tasks.detection.labels.annotations import Box
from paddleline.tasks.detection.labels.cleaning import cleaned
from paddleline.tasks.detection.labels.listing import BoxListing
from paddleline.tasks.detection.labels.params import PrepareParams
from paddleline.tasks.detection.labels.sizing import suited_shape
from paddleline.vision.drawing import GREY, Mark, class_colour, contact_sheet, marked
from paddleline.vision.images.boxes import VISIBLE_SIDE, Kind
from paddleline.vision.images.decode import Pixels, decode, orientation
from paddleline.vision.images.params import Shape
from paddleline.vision.labels.audit import (
    UNTRAINABLE,
    ImageAudit,
    class_problems,
    copy_problems,
    too_many_unusable,
)
from paddleline.vision.labels.inspection import inspect_images

SHEET_IMAGES = 12
SHEET_COLUMNS = 4
SHEET_SIDE = 400
MOSTLY_OUTSIDE = 0.3  # of the boxes. With more, their numbers mean something else.


@dataclass(frozen=True)
class BoxAudit(ImageAudit):
    task: ClassVar[str] = TASK

    boxes: dict[str, list[Box]] = field(default_factory=dict)  # by image
    listed: BoxListing | None = None

    @property
    def source(self) -> Source:
        assert self.listed
        return self.listed.source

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

    def manifest(self) -> Manifest:
        ids = {name: id_ for id_, name in enumerate(self.classes)}
        samples = []
        for image in self.images:
            file, split = image.entry.file, image.entry.split
            assert split
            objects = [(ids[box.name], box.corners, int(box.kind)) for box in self.boxes[file]]
            target = {"shape": image.shape, "objects": objects}
            samples.append(Sample(file, image.digest, split, target))
        return Manifest(TASK, self.classes, samples, self.source.name_encoding)

    def suited_shape(self) -> Shape:
        return suited_shape((image.shape, self.boxes[image.entry.file]) for image in self.images)

    def drawn_samples(self) -> list[Pixels]:
        """One image of each class, the rarest first, and then any."""
        order = np.random.default_rng(0).permutation(len(self.images))
        entries = [self.images[place].entry for place in order]
        example = {name: entry.file for entry in entries for name in entry.labels}
        rarest = [example[name] for name, _ in reversed(self.counts().most_common())]
        files = list(dict.fromkeys([*rarest, *(entry.file for entry in entries)]))[:SHEET_IMAGES]
        return [self._drawn(file) for file in sorted(files, key=self.source.position)]

    def sheet(self) -> bytes | None:
        if not self.images:
            return None
        file = io.BytesIO()
        sheet = contact_sheet(self.drawn_samples(), SHEET_COLUMNS)
        Image.fromarray(sheet).save(file, "JPEG", quality=90)
        return file.getvalue()

    def _drawn(self, file: str) -> Pixels:
        marks = [
            Mark(corners, name, GREY if kind else class_colour(self.classes.index(name)))
            for name, corners, kind, _ in self.boxes[file]
        ]
        return marked(decode(self.source.read(file)), marks, SHEET_SIDE)


def audit_boxes(
    listed: BoxListing, params: PrepareParams, memo_dir: Path | None, for_training: bool
) -> BoxAudit:
    source, listing, annotations = listed
    reading = list(listing.description())
    opened, unreadable = inspect_images(listing.entries, source, memo_dir)
    unusable = listing.unusable + unreadable
    images = []
    boxes = {}
    of_boxes = []
    for image in opened:
        file = image.entry.file
        turn = cache(partial(_orientation, source, file))
        own, problems = cleaned(annotations[file], file, image.shape, turn)
        if own is None:
            unusable += problems
            continue
        of_boxes += problems
        image.entry.labels = tuple(dict.fromkeys(box.name for box in own if box.kind == Kind.PLAIN))
        boxes[file] = own
        images.append(image)

    if for_training:
        assign_splits(images, params.splits)
    for image in images:
        image.entry.split = image.entry.split or "train"
    blockers = list(too_many_unusable(images, unusable, listing, params.max_unusable))
    blockers += _misread(of_boxes, sum(len(annotations[file].boxes) for file in boxes))
    if for_training and not blockers:
        blockers += _untrainable(images)
    problems = [
        *(Problem(UNTRAINABLE, None, None, why) for why in blockers),
        *unusable,
        *listing.remarks,
        *of_boxes,
        *(_too_small(images, boxes) if images and for_training else ()),
        # Frames of a video are alike, and may well differ in their classes.
        *(problem for problem in copy_problems(images) if problem.kind != "conflicting_labels"),
        *class_problems(images, listing.classes(), []),
    ]
    return BoxAudit(listing.classes(), images, problems, listing.layout, reading, boxes, listed)


def _orientation(source: Source, file: str) -> int:
    return orientation(source.read(file))


def _misread(problems: list[Problem], count: int) -> Iterator[str]:
    wrong = [own for own in problems if own.kind in ("outside_image", "swapped_corners")]
    lost = [own for own in wrong if own.kind == "swapped_corners" or "dropped" in own.message]
    if len(lost) > max(MOSTLY_OUTSIDE * count, SHEET_IMAGES):
        yield (
            f"{len(lost):,} of {count:,} boxes lie outside their images or have swapped corners, "
            f"so their numbers mean something else than the format says. {lost[0].message}."
        )


def _untrainable(images: list[Inspected]) -> Iterator[str]:
    with_objects = {image.entry.split for image in images if image.entry.labels}
    if not with_objects:
        yield "There are no usable boxes."
    elif "val" not in with_objects:
        yield "No image with a box could be held out. Add images, or a val split that has boxes."


def _too_small(images: list[Inspected], boxes: dict[str, list[Box]]) -> Iterator[Problem]:
    shape = suited_shape((image.shape, boxes[image.entry.file]) for image in images)
    for image in images:
        scale = np.divide(shape, image.shape).min()
        for name, (x0, y0, x1, y1), *_ in boxes[image.entry.file]:
            side = min(x1 - x0, y1 - y0) * scale
            if side < VISIBLE_SIDE:
                cause = f"a {name} is {side:.1f} px across at {shape[0]}x{shape[1]}, init's size"
                yield Problem.of(image.entry, "too_small", f"{cause}. See preprocess.size")
