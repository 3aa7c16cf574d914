"""What `train` has for every generator. It needs no Paddle."""

from collections.abc import Collection
from typing import ClassVar, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from paddleline.models.own_code import import_path
from paddleline.training.params import TaughtFitParams

Augmentation = Literal["colour", "shift", "cutout", "noise"]
CHANCES = 10  # random numbers for each sample: those of augment.py, and the gradient penalty's


class AdversarialParams(TaughtFitParams):
    kept_for_int8: ClassVar[set[str]] = TaughtFitParams.kept_for_int8 | {"keep"}

    head_lr: PositiveFloat | None = None
    """The peak rate of the critic, which is a GAN's discriminator. Null is as `lr`."""
    gan_loss: Literal["hinge", "least_squares", "gradient_penalty"] = "hinge"
    """`gradient_penalty` is WGAN-GP's, which is several times slower on a CPU."""
    critic_width: int = Field(32, ge=1, le=1024)
    """The channels of the critic's first layer. Each further one doubles them."""
    critic_backbone: str | None = None
    """A pretrained classifier, such as mobilenetv3_large_100, whose maps the critic also judges."""
    spectral_norm: bool = True
    """Hold the largest singular value of each of the critic's weights fixed."""
    critic_augment: tuple[Augmentation, ...] = ("shift", "cutout")
    """Differentiable augmentation of all that the critic sees: colour, shift, cutout and noise."""
    classification: NonNegativeFloat = 1
    """The weight of the critic's loss in telling classes, domains or attributes."""
    keep: Literal["best", "last"] = "best"
    """The epoch that is the result: the best on val, or the last."""

    @property
    def keeps_last_epoch(self) -> bool:
        return self.keep == "last"


def known_model(name: str, families: Collection[str]) -> str:
    if import_path(name):
        return name
    if name.lower() not in families:
        raise ValueError(f"must be one of {', '.join(families)}, or your own as module:Layer")
    return name.lower()
