"""Reads images, with or without classes, for `init`, `check` and the prepare stage."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from paddleline.config.section import given
from paddleline.errors import UserError
from paddleline.generative.audit import GeneratorAudit, fitted
from paddleline.generative.listing import (
    are_one_heap,
    are_side_by_side,
    channels_of,
    has_only_images,
    images_of,
    plain_entries,
)
from paddleline.image_labels.layouts.reading import ClassLabels
from paddleline.image_labels.masks import named_masks
from paddleline.image_labels.params import ClassParams
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Listing
from paddleline.tasks.generation import TASK
from paddleline.vision.images.decode import Pixels

LEAST_IMAGES = 200  # fewer in a heap are more likely to have lost their labels


@dataclass
class RealAudit(GeneratorAudit):
    task: ClassVar[str] = TASK
    multi_label_task: ClassVar[str] = TASK

    def why_untrainable(self) -> str | None:
        if self.listing.multi_label:
            return "To generate by class, each image must have exactly one. Set --label-column."
        return super().why_untrainable()

    def found(self) -> dict[str, Any]:
        channels = channels_of(self.source, [image.entry.file for image in self.usable])
        return super().found() | {"output_channels": channels, "conditions": len(self.classes)}

    def drawn(self, image: Inspected) -> Pixels:
        return fitted(self.picture_of(self.source.read(image.entry.file)))


class RealLabels(ClassLabels):
    audit_class = RealAudit

    def resembles(self, source: Path, labels: Path | None) -> bool:
        return False

    def recognises(self, source: Path, labels: Path | None) -> bool:
        params = ClassParams(source=source, classes=[])
        images = images_of(params)
        if labels or len(images.files) < LEAST_IMAGES or not self._is_unlabelled(params):
            return False
        return not named_masks(images) and not are_side_by_side(images)

    def listed(self, params: ClassParams) -> Listing:
        if given(params.labels) or params.layout != "auto" or not self._is_unlabelled(params):
            return super().listed(params)
        images = images_of(params)
        fact = "The images have no labels, so the task is to generate more like them"
        return Listing("folders", images.source, plain_entries(images, params), [fact])

    def _is_unlabelled(self, params: ClassParams) -> bool:
        images = images_of(params)
        if not are_one_heap(images, params) or not has_only_images(images.source):
            return False
        with suppress(UserError):  # the files' names may give classes
            return len(super().listed(params).classes()) < 2
        return True


PART = RealLabels()
