"""The detector that a run starts from."""

from paddleline.data.cache import data_part
from paddleline.tasks.detection.data.info import CacheInfo
from paddleline.tasks.detection.model.detector import Detector
from paddleline.tasks.detection.model.params import TrainParams
from paddleline.vision.backbones.dense_start import started


def starting_model(
    params: TrainParams,
    data: CacheInfo,
    max_boxes: int = 100,
    model_class: type[Detector] = Detector,
) -> Detector:
    info = data_part(model_class.task).model_info(
        architecture=params.model,
        options=params.model_options,
        max_boxes=params.max_boxes or max_boxes,
        nms_iou=params.nms_iou,
        task=model_class.task,
        classes=data.classes,
        preprocessing=data.preprocessing,
    )
    return started(model_class, info, params)
