"""The `preprocess` section, and how `train` augments its images."""

import math
from typing import Literal, Self

from pydantic import Field

from paddleline.config.section import Share
from paddleline.data.params import BatchParams
from paddleline.vision.images.augment_params import BaseAugmentParams, JitterParams, Range
from paddleline.vision.images.params import CellPreprocessing, RangeSetting

PIXELS_AT_ONCE = 8 * 512 * 512


class Preprocessing(CellPreprocessing):
    fit: Literal["letterbox", "stretch"] = "letterbox"  # a crop would lose objects

    def affordable(self, batch_size: int) -> int:
        return min(batch_size, math.ceil(PIXELS_AT_ONCE / math.prod(self.shape)))


class PreprocessParams(Preprocessing):
    value_range: RangeSetting = "auto"
    """Black and white in 16-bit or float images, as in `[0, 4095]`."""
    jpeg_quality: int | None = Field(95, ge=50, le=100)
    """The quality of cached training photos. Null stores raw pixels."""

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(**self.model_dump(include=set(Preprocessing.model_fields)))


class AugmentParams(BaseAugmentParams):
    flip: Share = 0.5
    """The chance of a horizontal flip."""
    vertical_flip: Share = 0
    """The chance of a vertical flip."""
    scale: Range = (0.65, 1.5)
    """The range of the image's scale, relative to its size in prediction."""
    stretch: float = Field(0.15, ge=0, le=1)
    """The most by which its proportions change."""
    mosaic: Share = 0.75
    """The chance that a view is made of four images."""
    calm: Share = 0.2
    """The last share of the epochs, which has no mosaics and milder scales."""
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
