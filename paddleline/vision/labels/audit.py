"""The audit of a data set of images."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from paddleline.labels.audit import SampleAudit
from paddleline.labels.inspected import Inspected
from paddleline.vision.images.depth import ValueRange, range_of


@dataclass(frozen=True)
class ImageAudit(SampleAudit):
    noun: ClassVar[str] = "image"

    @property
    def images(self) -> list[Inspected]:
        return self.usable

    @cached_property
    def value_range(self) -> ValueRange:
        trained = [image for image in self.images if image.entry.split == "train"]
        extents = [image.extent for image in trained or self.images if image.extent]
        return range_of(extents) if extents else "auto"

    def found(self) -> dict[str, Any]:
        """For the manifest."""
        return {} if self.value_range == "auto" else {"value_range": self.value_range}

    def summary(self) -> Iterator[str]:
        yield from super().summary()
        if isinstance(self.value_range, tuple):
            low, high = self.value_range
            yield f"Past 8 bits, {low:g} is black and {high:g} is white. See preprocess.value_range"
