"""The `preprocess` section, and how `train` augments its images."""

import math
from typing import Literal, Self

from pydantic import Field, field_validator

from paddleline.config.section import Section, Share
from paddleline.data.params import BatchParams
from paddleline.tasks.detection import STRIDE
from paddleline.vision.images import params as images
from paddleline.vision.images.augment_params import JitterParams, Range

MIN_SIDE = 2 * STRIDE
PIXELS_AT_ONCE = 8 * 512 * 512


class Preprocessing(images.Preprocessing):
    size: images.Side | tuple[images.Side, images.Side] = 416
    resize: None = None
    fit: Literal["letterbox", "stretch"] = "letterbox"  # a crop would lose objects
    backend: Literal["pil", "opencv"] = "opencv"
    interpolation: images.Interpolation = "area"

    def at_size(self, size: int) -> Self:
        height, width = (whole_cells(side * size / self.nominal_size) for side in self.shape)
        return self.model_copy(update={"size": height if height == width else (height, width)})

    def affordable(self, batch_size: int) -> int:
        return min(batch_size, math.ceil(PIXELS_AT_ONCE / math.prod(self.shape)))

    @field_validator("size")
    @classmethod
    def _has_whole_cells(cls, size: int | images.Shape) -> int | images.Shape:
        if any(side != whole_cells(side) for side in ([size] if isinstance(size, int) else size)):
            raise ValueError(f"must be a multiple of {STRIDE}, and at least {MIN_SIDE}")
        return size


class PreprocessParams(Preprocessing):
    jpeg_quality: int | None = Field(95, ge=50, le=100)

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(**self.model_dump(include=set(Preprocessing.model_fields)))


def whole_cells(side: float) -> int:
    """The nearest side that a detector takes."""
    return max(MIN_SIDE, STRIDE * math.floor(side / STRIDE + 0.5))


class AugmentParams(Section):
    flip: Share = 0.5
    vertical_flip: Share = 0
    scale: Range = (0.65, 1.5)
    stretch: float = Field(0.15, ge=0, le=1)
    mosaic: Share = 0.75
    calm: Share = 0.2
    jitter: JitterParams = JitterParams(brightness=0.25, contrast=0.2, saturation=0.3)


class SamplingParams(BatchParams):
    augment: AugmentParams = AugmentParams()

    def for_epoch(self, epoch: int) -> Self:
        """The last epochs see images much as prediction will: whole, and near their own scale."""
        if epoch <= self.epochs - round(self.augment.calm * self.epochs):
            return self
        low, high = self.augment.scale
        calm = self.augment.model_copy(update={"mosaic": 0, "scale": (low**0.4, high**0.4)})
        return self.model_copy(update={"augment": calm})
