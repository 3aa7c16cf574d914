"""The `preprocess` section, and how `train` crops its images."""

from typing import Literal, Self

from pydantic import Field

from paddleline.config.section import Share
from paddleline.data.params import BatchParams
from paddleline.vision.images.augment_params import BaseAugmentParams, JitterParams, Range
from paddleline.vision.images.params import CellPreprocessing, RangeSetting, Shape

WHOLE_UP_TO = 4096


class Preprocessing(CellPreprocessing):
    """An image is resized to fit the input or, if it is too long for that, scaled and tiled."""

    fit: Literal["letterbox"] = "letterbox"  # and mirrored, below and to the right
    backend: Literal["opencv", "fast"] = "opencv"
    interpolation: Literal["area"] = "area"
    whole_up_to: int = Field(WHOLE_UP_TO, ge=0)
    """An image with no longer side is resized to fit the input. Others are tiled."""
    scale: float = Field(1, gt=0, le=4)
    """The scale at which a tiled image is seen."""
    cell: Literal[2, 4, 8] = 4
    """The network's output stride, in pixels. It is here so that the search sees it."""

    def resized_shape(self, shape: Shape) -> Shape:
        return self.scaled(shape)

    def scaled(self, shape: Shape) -> Shape:
        """The shape at which the model sees an image."""
        scale = self.scale
        if max(shape) <= self.whole_up_to:
            scale = min(own / side for own, side in zip(self.shape, shape, strict=True))
        return max(1, round(scale * shape[0])), max(1, round(scale * shape[1]))

    def at_size(self, size: int) -> Self:
        scale = self.scale * size / self.nominal_size
        return super().at_size(size).model_copy(update={"scale": scale})

    def affordable(self, batch_size: int) -> int:
        return 1  # an original of any size is held until all its tiles have run


class PreprocessParams(Preprocessing):
    value_range: RangeSetting = "auto"
    """Black and white in 16-bit or float images, as in `[0, 4095]`."""
    jpeg_quality: int | None = Field(95, ge=50, le=100)
    """The quality of cached training photos. Null stores raw pixels."""

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(**self.model_dump(include=set(Preprocessing.model_fields)))


class AugmentParams(BaseAugmentParams):
    crop: float = Field(0.67, gt=0, le=1)
    """The sides of a training crop, as a share of the input's."""
    rare: Share = 0.3
    """The chance that a crop is aimed at a rare class."""
    flip: Share = 0.5
    """The chance of a horizontal flip."""
    vertical_flip: Share = 0
    """The chance of a vertical flip."""
    scale: Range = (0.7, 1.5)
    """The range of the image's scale, relative to its size in prediction."""
    jitter: JitterParams = JitterParams(brightness=0.3, contrast=0.25, saturation=0.3)


class SamplingParams(BatchParams):
    augment: AugmentParams = AugmentParams()
