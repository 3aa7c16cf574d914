"""The `train` section, for segmentation. It needs no Paddle."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat

from paddleline.config.section import Share
from paddleline.tasks.segmentation.data.params import SamplingParams
from paddleline.vision.backbones.dense_params import (
    LIGHT,
    USUAL_MODEL,
    DenseFitParams,
    DenseTrainParams,
    of_families,
)

FAMILIES = (LIGHT, "deeplabv3p")

_ClassName = Annotated[str, Field(coerce_numbers_to_str=True)]  # YAML reads a class 7 as a number


class FitParams(DenseFitParams, SamplingParams):
    lovasz: NonNegativeFloat = 1
    """The weight of the Lovász-softmax loss, against the cross-entropy's 1."""
    dice: NonNegativeFloat = 0
    """The weight of the Dice loss."""
    balance: Share = 0.2
    """In the cross-entropy, a class weighs its area to the power of minus this."""
    class_weights: dict[_ClassName, NonNegativeFloat] = Field(default_factory=dict)
    """Further factors, by the name of a class."""
    hard_pixels: float = Field(1, gt=0, le=1)
    """The share of the pixels that the cross-entropy counts, hardest first."""


class TrainParams(FitParams, DenseTrainParams):
    model: Annotated[str, of_families(FAMILIES)] = USUAL_MODEL
    """light or deeplabv3p. A backbone may follow, as in `deeplabv3p-ResNet18`."""
