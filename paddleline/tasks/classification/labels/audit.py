"""What a data set holds, and what is wrong with it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Listing, Problem
from paddleline.labels.params import SplitParams
from paddleline.labels.splits import assign_splits
from paddleline.sources.manifest import Sample
from paddleline.sources.source import Source
from paddleline.vision.labels.audit import (
    UNTRAINABLE,
    ImageAudit,
    class_problems,
    copy_problems,
    count_labels,
    too_many_unusable,
)
from paddleline.vision.labels.corrections import Corrections
from paddleline.vision.labels.inspection import inspect_images


@dataclass(frozen=True)
class Audit(ImageAudit):
    task: ClassVar[str] = "classification"

    multi_label: bool = False

    def samples(self) -> Iterator[Sample]:
        ids = {name: id_ for id_, name in enumerate(self.classes)}
        for image in self.images:
            entry = image.entry
            assert entry.split
            yield Sample(entry.file, image.digest, entry.split, tuple(ids[n] for n in entry.labels))


def audit_dataset(
    source: Source,
    listing: Listing,
    splits: SplitParams,
    max_unusable: float,
    memo_dir: Path | None = None,
    corrections: Corrections | None = None,
    for_training: bool = True,
) -> Audit:
    corrections = corrections or Corrections()
    # These come before the missing splits are drawn, and before a class can be corrected away.
    reading = [*listing.description(), *corrections.description()]
    classes = listing.classes()
    images, unreadable = inspect_images(listing.entries, source, memo_dir)
    if for_training:
        assign_splits(images, splits)
    else:
        for image in images:
            image.entry.split = image.entry.split or "train"
    # Corrections follow the draw, so that they move no image to another split.
    images = [image for image in images if not corrections.drops(image.entry.file)]
    for image in images:
        corrections.apply(image.entry)
    unusable = [p for p in listing.unusable + unreadable if not corrections.drops(p.file)]
    blockers = list(too_many_unusable(images, unusable, listing, max_unusable))
    if for_training and not blockers:
        blockers = list(_untrainable(images))
    problems = [
        *(Problem(UNTRAINABLE, None, None, why) for why in blockers),
        *unusable,
        *listing.remarks,
        *corrections.remarks,
        *copy_problems(images),
        *class_problems(images, classes, listing.empty_folders),
    ]
    return Audit(classes, images, problems, listing.layout, reading, listing.multi_label)


def _untrainable(images: list[Inspected]) -> Iterator[str]:
    trained = count_labels(images, "train") or count_labels(images)
    if len(trained) < 2:
        found = f"is only one class ({next(iter(trained))})" if trained else "are no images"
        yield f"There {found} to train on. A classifier needs at least two classes."
    elif all(image.entry.split != "val" for image in images):
        yield "There are too few distinct images to hold any out. Add images, or a val split."
