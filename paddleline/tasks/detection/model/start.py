"""The detector that a run starts from."""

from paddleline.tasks.detection import TASK
from paddleline.tasks.detection.data.info import CacheInfo, ModelInfo
from paddleline.tasks.detection.model.detector import Detector
from paddleline.tasks.detection.model.params import TrainParams
from paddleline.vision.backbones.dense_start import started


def starting_model(params: TrainParams, data: CacheInfo, max_boxes: int = 100) -> Detector:
    info = ModelInfo(
        architecture=params.model,
        options=params.model_options,
        max_boxes=params.max_boxes or max_boxes,
        nms_iou=params.nms_iou,
        task=TASK,
        classes=data.classes,
        preprocessing=data.preprocessing,
    )
    return started(Detector, info, params)
