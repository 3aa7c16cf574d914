"""The `quantize` section."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from paddleline.config.section import NO_INPUT, InputPath, Section


class QuantizeParams(Section):
    max_drop: NonNegativeFloat = 0.01
    """How much worse INT8 may score on val, in the metric's unit."""
    method: Literal["auto", "minmax", "percentile", "entropy", "qat"] = "auto"
    """`auto` tries ever slower methods until one is within max_drop."""
    calibration: InputPath = NO_INPUT
    """Unlabelled samples to calibrate on, in place of train's."""
    calibration_images: int = Field(256, ge=1, le=100_000)
    """How many samples to calibrate on."""
    target: Literal["cpu", "gpu"] = "cpu"
    """`gpu` makes symmetric INT8 with 8-bit weights, as TensorRT needs. It is slow on a CPU."""
    weight_bits: Literal[7, 8] = 7
    """8 is a little finer, but saturates on x86 processors without VNNI."""
    epochs: int = Field(2, ge=0, le=100_000)
    """Epochs of quantization-aware training (qat)."""
    lr: PositiveFloat = 3e-5
    """The peak learning rate of qat."""
