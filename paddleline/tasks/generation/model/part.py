"""How a generator of new images starts, and what it learns from."""

from collections.abc import Callable
from functools import partial

from paddle import nn

from paddleline.data.cache import Cache
from paddleline.errors import UserError
from paddleline.generative.model import Generator, GeneratorPart
from paddleline.generative.objective import Distillation
from paddleline.tasks.generation import TASK
from paddleline.tasks.generation.data.part import CacheInfo, SamplerInfo
from paddleline.tasks.generation.model import dcgan
from paddleline.tasks.generation.model.params import CGAN, DCGAN, FitParams, TrainParams
from paddleline.training.objective import BaseObjective


class Sampler(Generator):
    def network_factory(self, architecture: str) -> Callable[..., nn.Layer]:
        return partial(dcgan.Network, self.info.preprocessing)


class SamplerPart(GeneratorPart):
    model_class = Sampler

    def described(self, train: TrainParams, data: CacheInfo) -> SamplerInfo:
        if train.model == CGAN and not data.classes:
            raise UserError(f"train.model is {CGAN}, but the images have no classes. Use {DCGAN}.")
        classes = [] if train.model == DCGAN else data.classes
        return SamplerInfo(
            architecture=train.model,
            options=train.model_options,
            task=TASK,
            classes=classes,
            preprocessing=data.preprocessing.model_copy(update={"conditions": len(classes)}),
        )

    def objective(
        self, model: Sampler, params: FitParams, data: Cache, teacher: Sampler | None
    ) -> BaseObjective:
        return Distillation(model, params, teacher) if teacher else dcgan.Objective(model, params)


PART = SamplerPart()
