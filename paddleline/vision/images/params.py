"""The `preprocess` section, for images."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import (
    BeforeValidator,
    Field,
    PositiveFloat,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from paddleline.data.params import BasePreprocessing
from paddleline.data.tensors import Tensors, TensorSpec

MIN_SIDE = 8
MAX_SIDE = 4096

Interpolation = Literal["nearest", "bilinear", "bicubic", "lanczos", "area"]
Backend = Literal["pil", "opencv", "fast"]
Side = Annotated[int, Field(ge=MIN_SIDE, le=MAX_SIDE)]
Shape = tuple[int, int]  # height, width
_Range = tuple[float, float] | Literal["auto"]
RangeSetting = Annotated[_Range, BeforeValidator(lambda own: "auto" if own is None else own)]


class Preprocessing(BasePreprocessing):
    """How an image becomes a model's input. It travels with the model, into every bundle."""

    noun: ClassVar[str] = "image"

    size: Side | tuple[Side, Side] = 28
    """The side of the model's input, or `[height, width]`."""
    resize: int | None = Field(None, le=MAX_SIDE)
    """The short side before the centre crop. Null is as `size`."""
    fit: Literal["crop", "stretch", "letterbox"] = "crop"
    """How an image fills the input: cropped, stretched, or whole between bars."""
    backend: Backend = "pil"
    """`pil` resizes as timm does, `opencv` as PaddleClas does, and `fast` decodes less."""
    interpolation: Interpolation = "bilinear"
    """The filter for resizing."""
    mean: tuple[float, float, float] = (0.485, 0.456, 0.406)
    """Subtracted from each channel, on a scale of 0 to 1."""
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (0.229, 0.224, 0.225)
    """Each channel is then divided by this."""
    value_range: _Range | None = None  # see `depth.ValueRange`

    @property
    def shape(self) -> Shape:
        """Of the model's input."""
        return _as_shape(self.size)

    @property
    def nominal_size(self) -> int:
        return min(self.shape)

    def keys_unused_in_training(self) -> set[str]:
        return {"value_range"} if self.value_range == "auto" else set()  # no image was deep

    @property
    def short_side(self) -> int:
        return self.resize or self.nominal_size

    @property
    def frame(self) -> Shape:
        """What an image is resized to cover, fill or fit within, before any centre crop."""
        return _with_short_side(self.shape, self.short_side)

    @property
    def mean_colour(self) -> tuple[int, ...]:
        return tuple(min(255, max(0, round(255 * channel))) for channel in self.mean)

    def resized_shape(self, shape: Shape) -> Shape:
        """Of an image of this shape, before any crop or bars."""
        if self.fit == "stretch":
            return self.frame
        height, width = shape
        frame_height, frame_width = self.frame
        # timm and torchvision round the free side down and antialias; PaddleClas does neither.
        whole = math.floor if self.backend == "pil" else round
        is_wider = width * frame_height > height * frame_width
        if is_wider == (self.fit == "crop"):
            return frame_height, max(1, whole(width * frame_height / height))
        return max(1, whole(height * frame_width / width)), frame_width

    def at_size(self, size: int) -> Self:
        """The same view of an image, with `size` pixels on its shorter side."""
        resize = self.resize and round(self.resize * size / self.nominal_size)
        scaled = size if isinstance(self.size, int) else _with_short_side(self.size, size)
        return self.model_copy(update={"size": scaled, "resize": resize})

    def size_in_words(self) -> str:
        sides = [self.size] if isinstance(self.size, int) else self.size
        return "\N{MULTIPLICATION SIGN}".join(map(str, sides)) + " px"

    def inputs(self) -> dict[str, TensorSpec]:
        return {"images": TensorSpec((*self.shape, 3), "uint8")}

    def example_inputs(self, count: int) -> Tensors:
        import cv2  # checking params must stay quick

        # Smooth, like photos. Pixel noise drives a deep network far out of its range.
        coarse = np.random.default_rng(0).integers(40, 216, size=(count, 5, 5, 3), dtype=np.uint8)
        return {"images": np.stack([cv2.resize(image, self.shape[::-1]) for image in coarse])}

    def network_inputs(self, graph: Any) -> list[str]:
        """Normalization ends with the change from pixels to planes."""
        return [next(node for node in graph.node if node.op_type == "Transpose").output[0]]

    def normalized(self, sample: Tensors) -> Tensors:
        pixels = (sample["images"] / 255 - self.mean) / self.std
        return {"planes": pixels.transpose(2, 0, 1).astype(np.float32, "C")}

    @field_validator("size", mode="wrap")
    @classmethod
    def _is_a_side_or_two(cls, size: Any, validate: Callable[[Any], Any]) -> Any:
        try:
            return validate(size)
        except ValidationError:
            if isinstance(size, bool):
                raise
            raise ValueError(
                f"must be a whole number from {MIN_SIDE} to {MAX_SIDE}, or two as [height, width]"
            ) from None

    @field_validator("value_range", mode="wrap")
    @classmethod
    def _runs_upwards(cls, value: Any, validate: Callable[[Any], Any]) -> Any:
        with suppress(ValidationError):
            bounds = validate(value)
            if not isinstance(bounds, tuple) or bounds[0] < bounds[1]:
                return bounds
        raise ValueError("must be auto, or the values for black and white, as in [0, 4095]")

    @field_validator("resize")
    @classmethod
    def _covers_the_crop(cls, resize: int | None, info: ValidationInfo) -> int | None:
        short_side = min(_as_shape(info.data.get("size", 0)))
        if resize is not None and resize < short_side:
            raise ValueError(f"must be at least preprocess.size ({short_side})")
        return resize

    @model_validator(mode="after")
    def _letterbox_keeps_everything(self) -> Self:
        if self.fit == "letterbox" and self.short_side != min(self.shape):
            raise ValueError("has fit letterbox, which crops nothing, so resize must be null")
        return self


class PreprocessParams(Preprocessing):
    value_range: RangeSetting = "auto"
    """Black and white in 16-bit or float images, as in `[0, 4095]`."""
    jpeg_quality: int | None = Field(95, ge=50, le=100)
    """The quality of cached training photos. Null stores raw pixels."""

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(**self.model_dump(include=set(Preprocessing.model_fields)))


def _as_shape(size: int | Shape) -> Shape:
    return (size, size) if isinstance(size, int) else size


def _with_short_side(shape: Shape, side: int) -> Shape:
    height, width = shape
    return round(height * side / min(shape)), round(width * side / min(shape))


STRIDE = 32
MIN_CELL_SIDE = 2 * STRIDE

CellSide = Annotated[int, Field(ge=MIN_CELL_SIDE, multiple_of=STRIDE)]


class CellPreprocessing(Preprocessing):
    """Its sides are whole cells of a backbone's coarsest map, as a feature pyramid needs."""

    size: Side | tuple[Side, Side] = 416
    """The side of the input, or `[height, width]`, in multiples of 32."""
    resize: None = None
    backend: Backend = "opencv"
    interpolation: Interpolation = "area"

    def at_size(self, size: int) -> Self:
        height, width = (whole_cells(side * size / self.nominal_size) for side in self.shape)
        return self.model_copy(update={"size": height if height == width else (height, width)})

    @field_validator("size")
    @classmethod
    def _has_whole_cells(cls, size: int | Shape) -> int | Shape:
        if any(side != whole_cells(side) for side in ([size] if isinstance(size, int) else size)):
            raise ValueError(f"must be a multiple of {STRIDE}, and at least {MIN_CELL_SIDE}")
        return size


def whole_cells(side: float) -> int:
    """The nearest side that such a model takes."""
    return max(MIN_CELL_SIDE, STRIDE * math.floor(side / STRIDE + 0.5))
