"""The `train` section, for generation. It needs no Paddle."""

from pydantic import field_validator

from paddleline.generative.params import AdversarialParams, known_model
from paddleline.training.params import BaseTrainParams

DCGAN = "dcgan"
CGAN = "cgan"


class FitParams(AdversarialParams):
    pass


class TrainParams(FitParams, BaseTrainParams):
    model: str = DCGAN
    """dcgan, or cgan for images of a chosen class."""

    @field_validator("model")
    @classmethod
    def _is_known(cls, name: str) -> str:
        return known_model(name, [DCGAN, CGAN])
