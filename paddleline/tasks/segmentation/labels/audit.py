"""What a data set of masks holds, and what is wrong with it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from paddleline.labels.audit import UNTRAINABLE
from paddleline.labels.corrections import Corrections, Row
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Problem
from paddleline.tasks.segmentation import TASK
from paddleline.tasks.segmentation.labels.params import PrepareParams
from paddleline.tasks.segmentation.labels.reading import Mask, paint_masks, read_masks
from paddleline.vision.drawing import class_colour, tinted, with_legend
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.masks import IGNORE, to_text
from paddleline.vision.labels.drawn import SHEET_SIDE, DrawnAudit
from paddleline.vision.labels.inspection import inspect_images
from paddleline.vision.labels.mask_files.pairs import Paired
from paddleline.vision.labels.mask_files.reading import Listed, fitting


@dataclass(frozen=True)
class MaskAudit(DrawnAudit):
    task: ClassVar[str] = TASK

    masks: dict[str, Mask] = field(default_factory=dict)  # by image

    @classmethod
    def correct(
        cls, corrections: Corrections, labels: dict[str, Any], image: Inspected, rows: list[Row]
    ) -> None:
        """All of an image's pixels of the class under `label` get another, or are ignored."""
        mask = labels["masks"][image.entry.file]
        changes = {}
        for row in rows:
            former = corrections.named(row.label)
            if not former or former not in mask.names:
                raise corrections.fault(row, "the label must be a class of this image's mask.")
            changes[former] = corrections.class_in(row, row.correction)
        names = [changes.get(name, name) for name in mask.names]
        labels["masks"][image.entry.file] = mask._replace(names=names)
        image.entry.labels = tuple(dict.fromkeys(filter(None, names)))

    def pixels(self, only_solid: bool = False) -> Counter[str | None]:
        """By class, and for None those that are ignored."""
        counts: Counter[str | None] = Counter()
        for scan, names, _ in self.masks.values():
            for name, count in zip(names, scan.solid if only_solid else scan.pixels, strict=True):
                counts[name] += count
        return counts

    def as_json(self) -> dict[str, Any]:
        pixels = self.pixels()
        by_class = {name: pixels[name] for name in self.classes}
        return super().as_json() | {"pixels": by_class, "ignored_pixels": pixels[None]}

    def summary(self) -> Iterator[str]:
        lines = list(super().summary())
        pixels = self.pixels()
        shares = [
            f"{name} {100 * n / pixels.total():.2g}%" for name, n in pixels.most_common() if name
        ]
        more = ", and other classes" if len(shares) > 12 else ""
        lines.insert(len(self.reading) + 1, f"Of the pixels: {', '.join(shares[:12])}{more}")
        yield from lines

    def target(self, image: Inspected) -> dict[str, Any]:
        mask = self.masks[image.entry.file]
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


def audit_masks(
    listed: Listed, params: PrepareParams, memo_dir: Path | None, for_training: bool
) -> MaskAudit:
    source, listing = listed.source, listed.listing
    opened, unreadable = inspect_images(listing.entries, source, memo_dir)
    listing.unusable += unreadable
    if isinstance(listed, Paired):
        found = read_masks(listed, opened, params)
    else:
        found = paint_masks(listed, opened, params)
    images = []
    masks = {}
    for image in opened:
        file = image.entry.file
        mask = _fitted(found[file], image, listed) if file in found else None
        if mask:
            image.entry.labels = tuple(dict.fromkeys(filter(None, mask.names)))
            masks[file] = mask
            images.append(image)
    problems = []
    if for_training and len({name for image in images for name in image.entry.labels}) == 1:
        problems.append(Problem(UNTRAINABLE, None, None, "All pixels have the same class."))
    return MaskAudit.of(source, listing, images, params, for_training, problems, masks=masks)


def _fitted(mask: Mask, image: Inspected, listed: Listed) -> Mask | None:
    if mask.scan.shape == image.shape:
        return mask
    fit = fitting(mask.scan.shape, mask.origin, image, listed)
    if not fit:
        return None
    scan = mask.scan._replace(text=to_text(fit(mask.scan.places())), shape=image.shape)
    return mask._replace(scan=scan)
