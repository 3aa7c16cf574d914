"""What the audits of data for generators have in common."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddleline.generative.pictures import resized
from paddleline.image_labels.audit import ImageAudit
from paddleline.image_labels.drawn import SHEET_IMAGES, SHEET_SIDE
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Problem
from paddleline.vision.drawing import contact_sheet
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.pictures import thumbnail

LEAST_VAL = 2  # for a KID


@dataclass
class GeneratorAudit(ImageAudit):
    @abstractmethod
    def drawn(self, image: Inspected) -> Pixels:
        """With whatever goes with it."""

    def why_untrainable(self) -> str | None:
        if Counter(image.entry.split for image in self.usable)["val"] < LEAST_VAL:
            return f"There are too few distinct images to hold {LEAST_VAL} out. Add more."
        return None

    def leaks_and_copies(self) -> Iterable[Problem]:
        """One picture may well be there in several domains."""
        return (own for own in super().leaks_and_copies() if own.kind != "conflicting_labels")

    def drawn_samples(self) -> list[Pixels]:
        chosen = np.random.default_rng(0).permutation(len(self.usable))[:SHEET_IMAGES]
        images = [self.usable[place] for place in chosen]
        return [self.drawn(own) for own in sorted(images, key=self._position)]

    def sheet(self) -> bytes | None:
        return contact_sheet(self.drawn_samples()) if self.usable else None

    def examples(self) -> dict[str, Any]:
        samples = [thumbnail(pixels, SHEET_SIDE) for pixels in self.drawn_samples()]
        return {"problems": super().examples(), "samples": samples}

    def _position(self, image: Inspected) -> int:
        return self.source.position(image.entry.file)


def fitted(pixels: Pixels, side: int = SHEET_SIDE // 2) -> Pixels:
    """At that long side."""
    scale = side / max(pixels.shape[:2])
    return resized(pixels, tuple(max(1, round(scale * own)) for own in pixels.shape[:2]))
