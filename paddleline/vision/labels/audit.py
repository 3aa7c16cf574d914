"""The audit of a data set of images."""

from dataclasses import dataclass
from typing import ClassVar

from paddleline.labels.audit import SampleAudit
from paddleline.labels.inspected import Inspected


@dataclass(frozen=True)
class ImageAudit(SampleAudit):
    noun: ClassVar[str] = "image"

    @property
    def images(self) -> list[Inspected]:
        return self.usable
