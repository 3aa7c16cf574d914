"""The `train` section, for detectors. It needs no Paddle."""

from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, Field, NonNegativeFloat

from paddleline.tasks.detection.data.params import SamplingParams
from paddleline.tasks.detection.model.catalog import DEFAULT_FAMILY, architecture
from paddleline.training.params import BaseFitParams, BaseTrainParams
from paddleline.vision.backbones.dense_names import Architecture, backbone_named
from paddleline.vision.backbones.params import PretrainedParams


class _ObjectiveParams(SamplingParams):
    label_weight: NonNegativeFloat = 1
    distillation: NonNegativeFloat = 1


class FitParams(BaseFitParams, _ObjectiveParams):
    kept_for_int8: ClassVar[set[str]] = {*BaseFitParams.kept_for_int8, "augment"}

    def for_recovery(self, task: str, distillation: float, feature_distillation: float) -> Self:
        return self.model_copy(update={"distillation": distillation})

    def for_int8(self, **settings: Any) -> Self:
        return super().for_int8(label_weight=0, **settings)


class TrainParams(FitParams, PretrainedParams, BaseTrainParams):
    chosen_by_search: ClassVar[tuple[str, ...]] = ("model", "weights", "code", "pretrained")

    model: Annotated[str, AfterValidator(lambda name: str(architecture(name)))] = str(
        architecture(DEFAULT_FAMILY)
    )
    max_boxes: int | None = Field(None, ge=1, le=3000)
    nms_iou: float = Field(0.6, gt=0, le=1)

    def with_network(self, network: str) -> Self:
        return super().with_network(str(Architecture(DEFAULT_FAMILY, backbone_named(network))))
