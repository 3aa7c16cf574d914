"""A model from an image to its classes' logits, cell by cell."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.tasks.segmentation import TASK
from paddleline.tasks.segmentation.data.part import CacheInfo, SegmenterInfo
from paddleline.tasks.segmentation.model.families import DeepLabV3Plus, Light
from paddleline.tasks.segmentation.model.params import TrainParams
from paddleline.vision.backbones.dense_model import DenseModel
from paddleline.vision.backbones.dense_start import started


class Segmenter(DenseModel):
    info: SegmenterInfo
    backbone_layer = "backbone"
    levels = 5
    narrow: ClassVar[dict[str, int]] = {"width": 48}
    families: ClassVar[dict[str, Callable[..., nn.Layer]]] = {
        "light": Light,
        "deeplabv3p": DeepLabV3Plus,
    }

    def divergence(self, outputs: Sequence[Tensor], teacher: Sequence[Tensor]) -> Tensor:
        own, taught = (
            functional.log_softmax(logits.transpose([0, 2, 3, 1]))
            for (logits,) in (outputs, teacher)
        )
        return (taught.exp() * (taught - own)).sum(-1).mean()


def starting_model(params: TrainParams, data: CacheInfo) -> Segmenter:
    info = SegmenterInfo(
        architecture=params.model,
        options={"stride": data.preprocessing.cell} | params.model_options,
        task=TASK,
        classes=data.classes,
        preprocessing=data.preprocessing,
    )
    return started(Segmenter, info, params)
