"""What the tasks whose labels are drawn on the image, as boxes or as masks, do alike."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from paddleline.config.section import NO_INPUT, given
from paddleline.console import console
from paddleline.errors import UserError
from paddleline.labels.audit import (
    UNTRAINABLE,
    class_problems,
    copy_problems,
    group_leaks,
    problem_summary,
    too_many_unusable,
)
from paddleline.labels.corrections import Corrections, Row, corrections_for
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Listing, Problem
from paddleline.labels.part import Labelled, LabelsPart, Prepared
from paddleline.labels.splits import assign_splits
from paddleline.labels.tracking import require_tracked
from paddleline.sources.manifest import Manifest, Sample
from paddleline.sources.source import Source
from paddleline.vision.drawing import contact_sheet
from paddleline.vision.images.decode import Pixels, decode
from paddleline.vision.images.thumbnails import thumbnail
from paddleline.vision.labels.audit import ImageAudit
from paddleline.vision.labels.illustrations import illustrated

SAMPLED_IMAGES = 1000
SHEET_IMAGES = 12
SHEET_SIDE = 400


@dataclass(frozen=True)
class DrawnAudit(ImageAudit):
    origin: tuple[Source, Listing] | None = None  # of data that could be listed

    @abstractmethod
    def target(self, image: Inspected) -> Any:
        """As the manifest holds it."""

    @abstractmethod
    def drawn(self, file: str) -> Pixels:
        """An image with its labels on it, at `SHEET_SIDE`."""

    @classmethod
    @abstractmethod
    def correct(
        cls, corrections: Corrections, labels: dict[str, Any], image: Inspected, rows: list[Row]
    ) -> None:
        """Change an image's labels, which `of` is given, and its entry's."""

    @classmethod
    def of(
        cls,
        source: Source,
        listing: Listing,
        images: list[Inspected],
        params: Any,
        for_training: bool,
        problems: list[Problem],
        **labels: Any,
    ) -> Self:
        """Draws the splits, and adds the problems that any such data may have to the task's own."""
        corrections = corrections_for(params, listing)
        reading = [*listing.description(), *corrections.description()]
        assign_splits(images, params.splits, for_training)
        images = corrections.applied(images, partial(cls.correct, corrections, labels))
        for by_file in labels.values():
            for file in corrections.dropped:
                by_file.pop(file, None)
        listing.unusable = corrections.still_unusable(listing.unusable)
        listing.remarks += corrections.remarks
        limit = params.max_unusable
        blockers = list(too_many_unusable(images, listing.unusable, listing, limit, cls.noun))
        if for_training and not blockers:
            blockers += _untrainable(images)
        found = [
            *(Problem(UNTRAINABLE, None, None, why) for why in blockers),
            *listing.unusable,
            *listing.remarks,
            *problems,
            # Frames of a video are alike, and may well differ in their classes.
            *(problem for problem in copy_problems(images) if problem.kind != "conflicting_labels"),
            *group_leaks(images),
            *class_problems(images, listing.classes(), [], cls.noun),
        ]
        origin = source, listing
        return cls(listing.classes(), images, found, listing.layout, reading, origin, **labels)

    @property
    def source(self) -> Source:
        assert self.origin
        return self.origin[0]

    def manifest(self) -> Manifest:
        samples = []
        for image in self.images:
            assert image.entry.split
            samples.append(
                Sample(image.entry.file, image.digest, image.entry.split, self.target(image))
            )
        encoding = self.source.name_encoding
        return Manifest(self.task, self.classes, samples, encoding, found=self.found())

    def pixels_of(self, file: str) -> Pixels:
        return decode(self.source.read(file), value_range=self.value_range)

    def drawn_samples(self) -> list[Pixels]:
        """One image of each class, the rarest first, and then any."""
        order = np.random.default_rng(0).permutation(len(self.images))
        entries = [self.images[place].entry for place in order]
        example = {name: entry.file for entry in entries for name in entry.labels}
        rarest = [example[name] for name, _ in reversed(self.counts().most_common())]
        files = list(dict.fromkeys([*rarest, *(entry.file for entry in entries)]))[:SHEET_IMAGES]
        return [self.drawn(file) for file in sorted(files, key=self.source.position)]

    def sheet(self) -> bytes | None:
        return contact_sheet(self.drawn_samples()) if self.images else None


class DrawnLabels(LabelsPart):
    reads_corrections = True
    audit_class: type[DrawnAudit]

    @abstractmethod
    def listed(self, params: Any) -> Any:
        """With a `listing`, for which no image has been opened."""

    @abstractmethod
    def audited(
        self, listed: Any, params: Any, memo_dir: Path | None, for_training: bool
    ) -> Any: ...

    def preview(self, params: Any) -> Iterator[str]:
        listing = self.listed(params).listing
        yield from (line for line in listing.description() if line != "Classes: none")
        yield from problem_summary([*listing.unusable, *listing.remarks])

    def sampled(self, params: Any) -> tuple[Any, int]:
        """The audit of some of the images, to fit a recipe to, and how many train has in all."""
        listed = self.listed(params)
        entries = listed.listing.entries
        trained = sum(entry.split in ("train", None) for entry in entries) or len(entries)
        listed.listing.entries = entries[:: len(entries) // SAMPLED_IMAGES + 1]
        known = len(listed.listing.facts)
        uncorrected = params.model_copy(update={"corrections": NO_INPUT})  # they name other images
        audit = self.audited(listed, uncorrected, None, for_training=False)
        if not audit.images:
            raise UserError(audit.blockers[0])
        for fact in listed.listing.facts[known:]:
            console.print(fact)
        return audit, trained

    def audit(self, params: Any, memo_dir: Path | None = None) -> Any:
        return self.audited(self.listed(params), params, memo_dir, for_training=True)

    def refused(self, error: UserError) -> DrawnAudit:
        return self.audit_class.refused(error)

    def prepared(self, audit: DrawnAudit, params: Any) -> Prepared:
        assert audit.origin
        require_tracked(*audit.origin, given(params.labels))
        samples = [thumbnail(pixels, SHEET_SIDE) for pixels in audit.drawn_samples()]
        picture_of = partial(decode, value_range=audit.value_range)
        problems = illustrated(audit.problems, audit.source, picture_of)
        pictures = {"problems": problems, "samples": samples}
        return Prepared(audit.manifest(), pictures)

    def labelled(self, params: Any) -> Labelled:
        audit = self.audited(self.listed(params), params, None, for_training=False)
        if audit.blockers:
            raise UserError(audit.blockers[0])
        return Labelled(audit.manifest(), [*audit.reading, *problem_summary(audit.left_out())])


def _untrainable(images: list[Inspected]) -> Iterator[str]:
    labelled = {image.entry.split for image in images if image.entry.labels}
    if not labelled:
        yield "No image has a usable label."
    elif "val" not in labelled:
        yield "No labelled image could be held out. Add images, or a val split that has labels."
