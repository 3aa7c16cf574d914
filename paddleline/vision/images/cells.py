"""Inputs whose sides are whole cells of a backbone's coarsest map, as a feature pyramid needs."""

import math
from typing import Annotated, Self

from pydantic import Field, field_validator

from paddleline.vision.images.params import Backend, Interpolation, Preprocessing, Shape, Side

STRIDE = 32
MIN_SIDE = 2 * STRIDE

CellSide = Annotated[int, Field(ge=MIN_SIDE, multiple_of=STRIDE)]


class CellPreprocessing(Preprocessing):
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
            raise ValueError(f"must be a multiple of {STRIDE}, and at least {MIN_SIDE}")
        return size


def whole_cells(side: float) -> int:
    """The nearest side that such a model takes."""
    return max(MIN_SIDE, STRIDE * math.floor(side / STRIDE + 0.5))
