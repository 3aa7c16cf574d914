"""The `train` section, for detectors. It needs no Paddle."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from paddleline.tasks.detection.data.params import SamplingParams
from paddleline.tasks.detection.model.published import FAMILY, USUAL
from paddleline.vision.backbones.dense_names import LIGHT, USUAL_MODEL, of_families
from paddleline.vision.backbones.dense_params import DenseFitParams, DenseTrainParams

FAMILIES = (LIGHT, "picodet", FAMILY, "retinanet", "yolov3", "ssd", "faster_rcnn", "cascade_rcnn")


def _with_backbone(name: object) -> object:
    """The usual backbone of the other families has no COCO weights."""
    return USUAL if str(name).lower() == FAMILY else name


class FitParams(DenseFitParams, SamplingParams):
    pass


class TrainParams(FitParams, DenseTrainParams):
    model: Annotated[str, BeforeValidator(_with_backbone), of_families(FAMILIES)] = USUAL_MODEL
    max_boxes: int | None = Field(None, ge=1, le=3000)
    nms_iou: float = Field(0.6, gt=0, le=1)
