"""What the tasks whose labels are drawn on the image, as boxes or as masks, do alike."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from paddleline.config.section import NO_INPUT
from paddleline.console import console
from paddleline.errors import UserError
from paddleline.image_labels.audit import ImageAudit, ImageLabels
from paddleline.labels.corrections import Corrections, Corrector, Row
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Problem
from paddleline.vision.drawing import contact_sheet
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.pictures import thumbnail

SAMPLED_IMAGES = 1000
SHEET_IMAGES = 12
SHEET_SIDE = 400


@dataclass
class DrawnAudit(ImageAudit):
    @abstractmethod
    def drawn(self, file: str) -> Pixels:
        """An image with its labels on it, at `SHEET_SIDE`."""

    @abstractmethod
    def correct(self, corrections: Corrections, image: Inspected, rows: list[Row]) -> None:
        """Change an image's labels, and its entry's."""

    def corrector(self, corrections: Corrections) -> Corrector:
        return partial(self.correct, corrections)

    def why_untrainable(self) -> str | None:
        labelled = {image.entry.split for image in self.usable if image.entry.labels}
        if not labelled:
            return "No image has a usable label."
        if "val" not in labelled:
            return (
                "No labelled image could be held out. Add images, or a val split that has labels."
            )
        return None

    def leaks_and_copies(self) -> Iterable[Problem]:
        """Frames of a video are alike, and may well differ in their classes."""
        return (own for own in super().leaks_and_copies() if own.kind != "conflicting_labels")

    def pixels_of(self, file: str) -> Pixels:
        return self.picture_of(self.source.read(file))

    def drawn_samples(self) -> list[Pixels]:
        """One image of each class, the rarest first, and then any."""
        order = np.random.default_rng(0).permutation(len(self.usable))
        entries = [self.usable[place].entry for place in order]
        example = {name: entry.file for entry in entries for name in entry.labels}
        rarest = [example[name] for name, _ in reversed(self.counts().most_common())]
        files = list(dict.fromkeys([*rarest, *(entry.file for entry in entries)]))[:SHEET_IMAGES]
        return [self.drawn(file) for file in sorted(files, key=self.source.position)]

    def sheet(self) -> bytes | None:
        return contact_sheet(self.drawn_samples()) if self.usable else None

    def examples(self) -> dict[str, Any]:
        samples = [thumbnail(pixels, SHEET_SIDE) for pixels in self.drawn_samples()]
        return {"problems": super().examples(), "samples": samples}


class DrawnLabels(ImageLabels):
    def sampled(self, params: Any) -> tuple[Any, int]:
        """The audit of some of the images, to fit a recipe to, and how many train has in all."""
        listing = self.listed(params)
        entries = listing.entries
        trained = sum(entry.split in ("train", None) for entry in entries) or len(entries)
        listing.entries = entries[:: len(entries) // SAMPLED_IMAGES + 1]
        known = len(listing.facts)
        uncorrected = params.model_copy(update={"corrections": NO_INPUT})  # they name other images
        audit = self.inspected(listing, params, None).completed(uncorrected, for_training=False)
        if not audit.usable:
            raise UserError(audit.blockers[0])
        for fact in listing.facts[known:]:
            console.print(fact)
        return audit, trained
