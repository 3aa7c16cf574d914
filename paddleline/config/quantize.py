from typing import Literal

from pydantic import Field

from paddleline.config.section import Section, Share


class QuantizeParams(Section):
    max_drop: Share = 0.01
    calibration_images: int = Field(256, ge=1, le=100_000)
    weight_bits: Literal[7, 8] = 7
