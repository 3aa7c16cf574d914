"""The `train` section, for objects with masks. It needs no Paddle."""

from typing import Annotated

from paddleline.tasks.detection.model import params as detection
from paddleline.vision.backbones.dense_params import LIGHT, USUAL_MODEL, of_families

FAMILIES = (LIGHT, "mask_rcnn", "cascade_rcnn")

FitParams = detection.FitParams


class TrainParams(detection.TrainParams):
    model: Annotated[str, of_families(FAMILIES)] = USUAL_MODEL
    """light, mask_rcnn or cascade_rcnn. A backbone may follow: `mask_rcnn-ResNet18`."""
