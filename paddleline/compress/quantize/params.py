"""The `quantize` section."""

from typing import Literal

from pydantic import Field, PositiveFloat

from paddleline.config.section import NO_INPUT, InputPath, Section, Share


class QuantizeParams(Section):
    max_drop: Share = 0.01
    method: Literal["auto", "minmax", "percentile", "entropy", "qat"] = "auto"
    calibration: InputPath = NO_INPUT
    calibration_images: int = Field(256, ge=1, le=100_000)
    weight_bits: Literal[7, 8] = 7
    epochs: int = Field(2, ge=0, le=100_000)
    lr: PositiveFloat = 3e-5
