"""The `train` section, for segmentation. It needs no Paddle."""

from functools import partial
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, Field, NonNegativeFloat

from paddleline.config.section import Share
from paddleline.tasks.segmentation.data.params import SamplingParams
from paddleline.training.params import BaseFitParams, BaseTrainParams
from paddleline.vision.backbones.dense_names import architecture_among
from paddleline.vision.backbones.params import PretrainedParams

FAMILIES = ("light", "deeplabv3p")

architecture = partial(architecture_among, FAMILIES)


class _ObjectiveParams(SamplingParams):
    label_weight: NonNegativeFloat = 1
    lovasz: NonNegativeFloat = 1
    dice: NonNegativeFloat = 0
    balance: Share = 0.2
    class_weights: dict[Annotated[str, Field(coerce_numbers_to_str=True)], NonNegativeFloat] = (
        Field(default_factory=dict)
    )
    hard_pixels: float = Field(1, gt=0, le=1)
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
        architecture(FAMILIES[0])
    )

    def with_network(self, network: str) -> Self:
        return super().with_network(str(architecture(network)))
