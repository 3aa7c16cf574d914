"""The `train` section, for objects with masks. It needs no Paddle."""

from functools import partial
from typing import Annotated

from pydantic import AfterValidator

from paddleline.tasks.detection.model import params as detection
from paddleline.vision.backbones.dense_names import architecture_among

FAMILIES = ("light", "mask_rcnn", "cascade_rcnn")

architecture = partial(architecture_among, FAMILIES)
FitParams = detection.FitParams


class TrainParams(detection.TrainParams):
    model: Annotated[str, AfterValidator(lambda name: str(architecture(name)))] = str(
        architecture(FAMILIES[0])
    )
