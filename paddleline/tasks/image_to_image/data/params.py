"""The `preprocess` section, and how `train` crops its images."""

from typing import Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from paddleline.config.section import Share
from paddleline.data.params import BatchParams
from paddleline.data.tensors import Tensors, TensorSpec
from paddleline.generative.preprocessing import ImageSettings, condition_spec, example_conditions
from paddleline.vision.images.params import MAX_SIDE, STRIDE, Shape

TILE_PIXELS_AT_ONCE = 2**19


class PreprocessParams(ImageSettings):
    size: int | Shape = 256
    """The side of a tile, or `[height, width]`, in multiples of 32. Larger images take several."""
    overlap: int = Field(32, ge=0, multiple_of=4)
    """The pixels that neighbouring tiles share, across which one fades into the other."""
    short_side: int | None = Field(None, ge=STRIDE)
    """Larger images are shrunk to this for the model, and enlarged again after it."""

    @property
    def shape(self) -> Shape:
        return (self.size, self.size) if isinstance(self.size, int) else self.size

    @property
    def nominal_size(self) -> int:
        return min(self.shape)

    @property
    def preprocessing(self) -> "Preprocessing":
        return Preprocessing(**dict(self))

    def size_in_words(self) -> str:
        return "{}\N{MULTIPLICATION SIGN}{} px".format(*self.shape)

    @field_validator("size")
    @classmethod
    def _can_be_halved(cls, size: int | Shape) -> int | Shape:
        if any(side % STRIDE or not 0 < side <= MAX_SIDE for side in np.ravel(size)):
            raise ValueError(f"must be a multiple of {STRIDE}, up to {MAX_SIDE}")
        return size

    @model_validator(mode="after")
    def _tiles_advance(self) -> Self:
        if 2 * self.overlap > self.nominal_size:
            raise ValueError("must have an overlap of at most half its size")
        return self


class Preprocessing(PreprocessParams):
    scale: int = 1  # of an output's side, to its input's
    channels: int = 3
    output_channels: int = 3
    conditions: int = 0  # the number of domains or attributes

    def inputs(self) -> dict[str, TensorSpec]:
        images = TensorSpec((*self.shape, self.channels), "uint8")
        return {"images": images} | condition_spec(self.conditions)

    def example_inputs(self, count: int) -> Tensors:
        from paddleline.generative.pictures import resized  # checking params must stay quick

        coarse = np.random.default_rng(0).integers(40, 216, (count, 5, 5, self.channels), np.uint8)
        images = np.stack([resized(own, self.shape) for own in coarse])
        return {"images": images} | example_conditions(self.conditions, count)

    def affordable(self, batch_size: int) -> int:
        height, width = self.shape
        return max(1, min(batch_size, TILE_PIXELS_AT_ONCE // (height * width)))

    def network_inputs(self, graph: Any) -> list[str]:
        planes = next(node for node in graph.node if node.op_type == "Transpose").output[0]
        return [planes, *condition_spec(self.conditions)]


class SamplingParams(BatchParams):
    crop: int = Field(64, ge=STRIDE, le=MAX_SIDE, multiple_of=STRIDE)
    """The side of a training crop, in pixels of the input."""
    zoom: float = Field(1, ge=1, le=4)
    """A crop is enlarged by up to this. Keep it at 1 for restoration, as it changes the noise."""
    flip: Share = 0.5
    """The chance of a horizontal flip."""
