"""What a data set of masks holds, and what is wrong with it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from paddleline.image_labels.drawn import SHEET_SIDE, DrawnAudit
from paddleline.image_labels.inspection import inspect_images
from paddleline.image_labels.mask_files.pairs import Paired
from paddleline.image_labels.mask_files.reading import Listed, fitting
from paddleline.labels.corrections import Corrections, Row
from paddleline.labels.inspected import Inspected
from paddleline.tasks.segmentation import TASK
from paddleline.tasks.segmentation.labels.params import PrepareParams
from paddleline.tasks.segmentation.labels.reading import Mask, paint_masks, read_masks
from paddleline.vision.drawing import class_colour, tinted, with_legend
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.masks import IGNORE, to_text


@dataclass
class MaskAudit(DrawnAudit):
    task: ClassVar[str] = TASK

    masks: dict[str, Mask] = field(default_factory=dict)  # by image

    def correct(self, corrections: Corrections, image: Inspected, rows: list[Row]) -> None:
        """All of an image's pixels of the class under `label` get another, or are ignored."""
        mask = self.masks[image.entry.file]
        changes: dict[str | None, str | None] = {}
        for row in rows:
            former = corrections.named(row.label)
            if not former or former not in mask.names:
                raise corrections.fault(row, "the label must be a class of this image's mask.")
            changes[former] = corrections.class_in(row, row.correction)
        names = [changes.get(name, name) for name in mask.names]
        self.masks[image.entry.file] = mask._replace(names=names)
        image.entry.labels = tuple(dict.fromkeys(filter(None, names)))

    def pixels(self, only_solid: bool = False) -> Counter[str | None]:
        """By class, and for None those that are ignored."""
        counts: Counter[str | None] = Counter()
        for scan, names, _ in (self.masks[image.entry.file] for image in self.usable):
            for name, count in zip(names, scan.solid if only_solid else scan.pixels, strict=True):
                counts[name] += count
        return counts

    def as_json(self) -> dict[str, Any]:
        pixels = self.pixels()
        by_class = {name: pixels[name] for name in self.classes}
        return super().as_json() | {"pixels": by_class, "ignored_pixels": pixels[None]}

    def figures(self) -> Iterator[str]:
        pixels = self.pixels()
        shares = [
            f"{name} {100 * n / pixels.total():.2g}%" for name, n in pixels.most_common() if name
        ]
        more = ", and other classes" if len(shares) > 12 else ""
        yield f"Of the pixels: {', '.join(shares[:12])}{more}"

    def why_untrainable(self) -> str | None:
        if len({name for image in self.usable for name in image.entry.labels}) == 1:
            return "All pixels have the same class."
        return super().why_untrainable()

    def target(self, sample: Inspected, ids: dict[str, int]) -> dict[str, Any]:
        mask = self.masks[sample.entry.file]
        return {"mask": mask.scan.text, "ids": self._ids(mask)}

    def class_ids(self, file: str) -> np.ndarray:
        mask = self.masks[file]
        return np.take(np.array(self._ids(mask), np.uint8), mask.scan.places())

    def drawn(self, file: str) -> Pixels:
        picture = tinted(self.pixels_of(file), self.class_ids(file), SHEET_SIDE)
        present = sorted(set(self._ids(self.masks[file])) - {IGNORE})
        return with_legend(picture, [(self.classes[id_], class_colour(id_)) for id_ in present])

    def _ids(self, mask: Mask) -> list[int]:
        return [self.classes.index(name) if name else IGNORE for name in mask.names]


def audit_masks(listing: Listed, params: PrepareParams, memo_dir: Path | None) -> MaskAudit:
    opened = inspect_images(listing, memo_dir)
    if isinstance(listing, Paired):
        found = read_masks(listing, opened, params)
    else:
        found = paint_masks(listing, opened, params)
    audit = MaskAudit(listing)
    for image in opened:
        file = image.entry.file
        mask = _fitted(found[file], image, listing) if file in found else None
        if mask:
            image.entry.labels = tuple(dict.fromkeys(filter(None, mask.names)))
            audit.masks[file] = mask
            audit.usable.append(image)
    return audit


def _fitted(mask: Mask, image: Inspected, listed: Listed) -> Mask | None:
    if mask.scan.shape == image.shape:
        return mask
    fit = fitting(mask.scan.shape, mask.origin, image, listed)
    if not fit:
        return None
    scan = mask.scan._replace(text=to_text(fit(mask.scan.places())), shape=image.shape)
    return mask._replace(scan=scan)
