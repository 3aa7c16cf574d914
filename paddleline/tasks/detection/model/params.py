"""The `train` section, for detectors. It needs no Paddle."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from paddleline.tasks.detection.data.params import SamplingParams
from paddleline.tasks.detection.model.published import FAMILY, USUAL
from paddleline.vision.backbones.dense_params import (
    LIGHT,
    USUAL_MODEL,
    DenseFitParams,
    DenseTrainParams,
    of_families,
)

FAMILIES = (LIGHT, "picodet", FAMILY, "retinanet", "yolov3", "ssd", "faster_rcnn", "cascade_rcnn")


def _with_backbone(name: object) -> object:
    """The usual backbone of the other families has no COCO weights."""
    return USUAL if str(name).lower() == FAMILY else name


class FitParams(DenseFitParams, SamplingParams):
    pass


class TrainParams(FitParams, DenseTrainParams):
    model: Annotated[str, BeforeValidator(_with_backbone), of_families(FAMILIES)] = USUAL_MODEL
    """light, picodet, pp_picodet, retinanet, yolov3, ssd, faster_rcnn or cascade_rcnn. A backbone
    may follow, as in `ssd-ResNet18`."""
    max_boxes: int | None = Field(None, ge=1, le=3000)
    """The most boxes for one image. Null is fitted to the data's fullest image."""
    nms_iou: float = Field(0.6, gt=0, le=1)
    """A box is dropped if a surer one of its class overlaps it by more than this."""

    def refused_formats(self) -> dict[str, str]:
        if "rcnn" not in self.model.partition("-")[0]:
            return super().refused_formats()
        return dict.fromkeys(("ncnn", "paddle_lite"), "it cannot rank an R-CNN's proposals")
