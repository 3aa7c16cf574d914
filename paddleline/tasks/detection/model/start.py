"""The detector that a run starts from."""

from paddleline.config.section import given
from paddleline.data.cache import data_part
from paddleline.tasks.detection.data.part import CacheInfo
from paddleline.tasks.detection.model.detector import Detector
from paddleline.tasks.detection.model.paddledetection import as_our_own, is_a_picodet
from paddleline.tasks.detection.model.params import TrainParams
from paddleline.tasks.detection.model.published import PUBLISHED
from paddleline.vision.backbones.dense_start import started_from, starting_weights
from paddleline.vision.backbones.weight_files import WeightFile, download_file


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
    file = _weights(params)
    if file and is_a_picodet(file):
        file = as_our_own(file, info)
    return started_from(file, model_class, info, params.seed)


def _weights(params: TrainParams) -> WeightFile | None:
    wants_usual = params.pretrained in (None, True) and not given(params.weights)
    if params.model in PUBLISHED and wants_usual:
        return download_file(PUBLISHED[params.model].url)
    return starting_weights(params, params.model.partition("-")[2])
