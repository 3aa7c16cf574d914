"""The `train` section, for detectors. It needs no Paddle."""

from typing import Annotated

from pydantic import Field

from paddleline.tasks.detection.data.params import SamplingParams
from paddleline.vision.backbones.dense_names import LIGHT, USUAL_MODEL, of_families
from paddleline.vision.backbones.dense_params import DenseFitParams, DenseTrainParams

FAMILIES = (LIGHT, "picodet", "retinanet", "yolov3", "ssd", "faster_rcnn", "cascade_rcnn")


class FitParams(DenseFitParams, SamplingParams):
    pass


class TrainParams(FitParams, DenseTrainParams):
    model: Annotated[str, of_families(FAMILIES)] = USUAL_MODEL
    max_boxes: int | None = Field(None, ge=1, le=3000)
    nms_iou: float = Field(0.6, gt=0, le=1)
