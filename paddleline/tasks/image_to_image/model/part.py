"""How a model from images to images starts, and what it learns from."""

from collections.abc import Callable
from functools import partial
from types import ModuleType

from paddle import Tensor, nn

from paddleline.data.cache import Cache
from paddleline.generative.model import Generator, GeneratorPart
from paddleline.generative.objective import Distillation
from paddleline.generative.pictures import HALF_RANGE
from paddleline.tasks.image_to_image.data.part import CacheInfo, TranslatorInfo
from paddleline.tasks.image_to_image.model import (
    attgan,
    cyclegan,
    pix2pix,
    residual,
    stargan,
    stgan,
)
from paddleline.tasks.image_to_image.model.params import FitParams, TrainParams, family_of
from paddleline.training.objective import BaseObjective

_FAMILIES = {
    module.__name__.rpartition(".")[2]: module
    for module in (residual, pix2pix, cyclegan, stargan, attgan, stgan)
}


class Translator(Generator):
    info: TranslatorInfo

    def network_factory(self, architecture: str) -> Callable[..., nn.Layer]:
        return partial(_family(self.info).Network, self.info.preprocessing)

    def normalized(self, *inputs: Tensor) -> list[Tensor]:
        images, *conditions = inputs
        planes = (images.astype("float32") * (1 / HALF_RANGE) - 1).transpose([0, 3, 1, 2])
        return [planes, *conditions]


class TranslatorPart(GeneratorPart):
    model_class = Translator

    def described(self, train: TrainParams, data: CacheInfo) -> TranslatorInfo:
        return TranslatorInfo(architecture=train.model, options=train.model_options, **dict(data))

    def objective(
        self, model: Translator, params: FitParams, data: Cache, teacher: Translator | None
    ) -> BaseObjective:
        family = _family(model.info)
        if family is residual:
            return residual.Objective(model, params, teacher)
        return Distillation(model, params, teacher) if teacher else family.Objective(model, params)


def _family(info: TranslatorInfo) -> ModuleType:
    """Each has a `Network` and an `Objective`."""
    return _FAMILIES[family_of(info.architecture, info.task, len(info.classes))]


PART = TranslatorPart()
