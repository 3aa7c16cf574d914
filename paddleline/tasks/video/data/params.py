"""The `preprocess` section and `train.augment`, for video."""

from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from paddleline.config.section import Share
from paddleline.data.params import BatchParams
from paddleline.data.tensors import Tensors, TensorSpec
from paddleline.vision.images import params as images
from paddleline.vision.images.augment_params import BaseAugmentParams, JitterParams, ShareRange

MOST_FRAMES = 64
LEAST_STORED = 16

Frames = Annotated[int, Field(ge=1, le=MOST_FRAMES)]


class Preprocessing(images.Preprocessing):
    """How a clip becomes a model's input. Each frame is sized as an image would be."""

    noun: ClassVar[str] = "clip"

    frames: Frames = 8
    """How many frames the model is given, spread over the clip."""
    stored: int = Field(LEAST_STORED, ge=1, le=2 * MOST_FRAMES)
    """How many frames of each clip are cached, for training to draw from."""
    seconds: PositiveFloat = 2
    """A usual clip's length. `predict` divides a long video into such windows."""
    tone_map: bool = False  # these two are off in a bundle that does not record them
    by_time: bool = False

    @property
    def nominal_size(self) -> int:
        return self.frames

    def keys_unused_in_training(self) -> set[str]:
        return super().keys_unused_in_training() | {"tone_map", "by_time"}  # done in the cache

    @property
    def short_side(self) -> int:
        return self.resize or min(self.shape)

    def at_size(self, size: int) -> Self:
        return self.model_copy(update={"frames": size})

    def stored_places(self) -> np.ndarray:
        """The frames that the cache keeps of a clip, as shares of its length."""
        return (np.arange(self.stored) + 0.5) / self.stored

    def chosen(self, within: float | np.ndarray = 0.5) -> np.ndarray:
        """Which of those the model is given: one of each equal part, at this share of the part."""
        return ((np.arange(self.frames) + within) * self.stored / self.frames).astype(int)

    def chosen_places(self) -> np.ndarray:
        """The frames that the model is given outside training, as shares of the clip's length."""
        return self.stored_places()[self.chosen()]

    def affordable(self, batch_size: int) -> int:
        return max(1, min(batch_size, 32 // self.frames))

    def size_in_words(self) -> str:
        return f"{self.frames} frames of {super().size_in_words()}"

    def inputs(self) -> dict[str, TensorSpec]:
        return {"frames": TensorSpec((self.frames, *self.shape, 3), "uint8")}

    def example_inputs(self, count: int) -> Tensors:
        stills = super().example_inputs(count * self.frames)["images"]
        return {"frames": stills.reshape(count, self.frames, *self.shape, 3)}

    @model_validator(mode="after")
    def _stores_enough(self) -> Self:
        if self.stored < self.frames:
            raise ValueError(f"has {self.frames} frames, so `stored` must be at least that")
        return self


class PreprocessParams(Preprocessing):
    value_range: images.RangeSetting = "auto"
    """Black and white in 16-bit or float images, as in `[0, 4095]`."""
    tone_map: bool = True
    """Convert HDR footage to what an ordinary screen shows."""
    by_time: bool = True
    """Spread the frames evenly over a clip's time, not over its frames."""
    jpeg_quality: int | None = Field(92, ge=50, le=100)
    """The quality of cached training frames. Null is lossless."""

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(**self.model_dump(exclude={"jpeg_quality"}))


class AugmentParams(BaseAugmentParams):
    """All frames of a clip change alike, and keep their order."""

    area: ShareRange = (0.5, 1)
    """The range of the share of each frame that a crop keeps."""
    flip: Share = 0
    """The chance of a horizontal flip, which would turn left into right."""
    jitter: JitterParams = JitterParams(brightness=0.3, contrast=0.3, saturation=0.4, hue=0.03)


class SamplingParams(BatchParams):
    augment: AugmentParams = AugmentParams()
