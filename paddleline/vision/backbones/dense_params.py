"""What the `train` sections for boxes and for masks share. It needs no Paddle."""

from typing import ClassVar, Self

from paddleline.training.params import BaseFitParams, BaseTrainParams, TaughtFitParams
from paddleline.vision.backbones.dense_names import Architecture, backbone_named
from paddleline.vision.backbones.params import PretrainedParams


class DenseFitParams(TaughtFitParams):
    kept_for_int8: ClassVar[set[str]] = {*BaseFitParams.kept_for_int8, "augment"}


class DenseTrainParams(PretrainedParams, BaseTrainParams):
    chosen_by_search: ClassVar[tuple[str, ...]] = ("model", "weights", "code", "pretrained")

    def with_network(self, network: str) -> Self:
        if "-" in network:  # a whole model's name
            return super().with_network(network)
        family = self.model.partition("-")[0]  # the task's default, as the search requires
        return super().with_network(str(Architecture(family, backbone_named(network))))
