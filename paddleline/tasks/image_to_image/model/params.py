"""The `train` section, for images to images. It needs no Paddle."""

from itertools import chain

from pydantic import NonNegativeFloat, field_validator

from paddleline.errors import UserError
from paddleline.generative.params import AdversarialParams, known_model
from paddleline.models.own_code import import_path
from paddleline.tasks.image_to_image import ATTRIBUTES, DOMAINS, PAIRED, PIX2PIX, RESIDUAL
from paddleline.tasks.image_to_image.data.params import SamplingParams
from paddleline.training.params import BaseTrainParams

CYCLEGAN = "cyclegan"
# By the kind of data. A network of the user's own is trained as the first is.
FAMILIES = {
    PAIRED: (RESIDUAL, PIX2PIX),
    DOMAINS: ("stargan", CYCLEGAN, "attgan", "stgan"),
    ATTRIBUTES: ("attgan", "stgan", "stargan"),
}
_DATA = {PAIRED: "pairs", DOMAINS: "unpaired domains", ATTRIBUTES: "attributes"}


class FitParams(AdversarialParams, SamplingParams):
    reconstruction: NonNegativeFloat = 10
    """A GAN's weight for the L1 loss: against the target, around a cycle, or against the input."""
    identity: NonNegativeFloat = 0
    """CycleGAN's weight for leaving an image of the wanted domain as it is."""


class TrainParams(FitParams, BaseTrainParams):
    model: str = RESIDUAL
    """residual or pix2pix for pairs; cyclegan, stargan, attgan or stgan without them."""

    @field_validator("model")
    @classmethod
    def _is_known(cls, name: str) -> str:
        return known_model(name, dict.fromkeys(chain(*FAMILIES.values())))


def family_of(model: str, kind: str, classes: int) -> str:
    """The one whose losses train this model on such data."""
    if import_path(model):
        return FAMILIES[kind][0]
    suited = [name for name in FAMILIES[kind] if name != CYCLEGAN or classes == 2]
    if model.lower() not in suited:
        data = f"{classes} {_DATA[kind]}" if classes else _DATA[kind]
        raise UserError(f"train.model is {model}, but {data} need {' or '.join(suited)}.")
    return model.lower()
