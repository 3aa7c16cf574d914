"""What the `train` sections for boxes and for masks share. It needs no Paddle."""

from typing import Any, ClassVar, Self

from pydantic import NonNegativeFloat

from paddleline.training.params import BaseFitParams, BaseTrainParams
from paddleline.vision.backbones.dense_names import LIGHT, Architecture, backbone_named
from paddleline.vision.backbones.params import PretrainedParams


class DenseFitParams(BaseFitParams):
    kept_for_int8: ClassVar[set[str]] = {*BaseFitParams.kept_for_int8, "augment"}

    label_weight: NonNegativeFloat = 1
    distillation: NonNegativeFloat = 1

    def for_recovery(self, task: str, distillation: float, feature_distillation: float) -> Self:
        return self.model_copy(update={"distillation": distillation})

    def for_int8(self, **settings: Any) -> Self:
        return super().for_int8(label_weight=0, **settings)


class DenseTrainParams(PretrainedParams, BaseTrainParams):
    chosen_by_search: ClassVar[tuple[str, ...]] = ("model", "weights", "code", "pretrained")

    def with_network(self, network: str) -> Self:
        return super().with_network(str(Architecture(LIGHT, backbone_named(network))))
