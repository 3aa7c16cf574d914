"""What a data set holds, and what is wrong with it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from paddleline.labels.audit import (
    UNTRAINABLE,
    class_problems,
    copy_problems,
    group_leaks,
    scene_leaks,
    too_many_unusable,
    untrainable_classes,
)
from paddleline.labels.corrections import Corrections, WholeSamples
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Listing, Problem
from paddleline.labels.params import SplitParams
from paddleline.labels.splits import assign_splits
from paddleline.sources.manifest import Sample
from paddleline.sources.source import Source
from paddleline.vision.labels.audit import ImageAudit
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
    inspected: tuple[list[Inspected], list[Problem]] | None = None,
) -> Audit:
    """`inspected` has the usable samples and the others' problems, if those are known already."""
    noun = source.samples.noun
    corrections = corrections or Corrections()
    # These come before the missing splits are drawn, and before a class can be corrected away.
    reading = [*listing.description(), *corrections.description()]
    classes = listing.classes()
    images, unreadable = inspected or inspect_images(listing.entries, source, memo_dir)
    are_clips = noun != Audit.noun
    assign_splits(images, splits, for_training, scenes_leak=are_clips)
    images = corrections.applied(images, WholeSamples(corrections, listing))
    unusable = corrections.still_unusable(listing.unusable + unreadable)
    blockers = list(too_many_unusable(images, unusable, listing, max_unusable, noun))
    if for_training and not blockers:
        blockers = list(untrainable_classes(images, noun))
    problems = [
        *(Problem(UNTRAINABLE, None, None, why) for why in blockers),
        *unusable,
        *listing.remarks,
        *corrections.remarks,
        *copy_problems(images, near="footage" if are_clips else "picture"),
        *group_leaks(images),
        *(scene_leaks(images) if are_clips else ()),
        *class_problems(images, classes, listing.empty_folders, noun),
    ]
    return Audit(classes, images, problems, listing.layout, reading, listing.multi_label)
