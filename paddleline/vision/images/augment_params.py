"""`train.augment`, for images."""

import re
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, field_validator, model_validator

from paddleline.config.section import Section, Share

AUTOAUGMENT = "autoaugment"


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    if not 0 < bounds[0] <= bounds[1]:
        raise ValueError("must be [low, high], both above 0")
    return bounds


Range = Annotated[tuple[float, float], AfterValidator(_ordered)]
ShareRange = Annotated[tuple[Share, Share], AfterValidator(_ordered)]


class RandAugment(NamedTuple):
    """The fields of a timm policy string such as `rand-m9-mstd0.5-inc1`, with timm's defaults."""

    m: float = 10  # magnitude, out of 10
    n: float = 2  # operations per image
    p: float = 0.5  # chance that a chosen operation is applied
    mstd: float = 0  # spread of the magnitude; above 100, uniform from 0 to m
    mmax: float = 10
    inc: float = 0  # 1: every operation gets stronger with the magnitude

    @classmethod
    def parse(cls, policy: str) -> Self:
        name, *parts = policy.split("-")
        fields = [re.fullmatch(rf"({'|'.join(cls._fields)})(\d+(?:\.\d+)?)", p) for p in parts]
        if name != "rand" or not all(fields):
            raise ValueError(
                f"must be {AUTOAUGMENT}, or a RandAugment string such as rand-m9-mstd0.5-inc1 "
                f"(fields: {', '.join(cls._fields)})"
            )
        return cls(**{field[1]: float(field[2]) for field in fields if field})


class JitterParams(Section):
    brightness: NonNegativeFloat = 0
    contrast: NonNegativeFloat = 0
    saturation: NonNegativeFloat = 0
    hue: float = Field(0, ge=0, le=0.5)


class EraseParams(Section):
    chance: Share = 0
    area: ShareRange = (0.02, 0.33)
    ratio: Range = (0.3, 3.3)
    fill: Literal["noise", "mean"] = "noise"


class MixerParams(Section):
    chance: Share = 0
    alpha: float = Field(1.0, gt=0)


class BaseAugmentParams(Section):
    tested: tuple[Literal["flip", "jitter", "crop"], ...] = ("flip", "jitter", "crop")
    """Each of these is left out if it changes labels. Others are used as set."""


class AugmentParams(BaseAugmentParams):
    crop: Literal["center", "pad", "mirror", "random_resized"] = "pad"
    """`pad` and `mirror` shift the image, and fill the gap with black or a reflection."""
    padding: int = Field(1, ge=0, le=1024)
    """The largest shift of `pad` and `mirror`, in pixels."""
    area: ShareRange = (0.35, 1.0)
    """The range of the share of the image that random_resized keeps."""
    ratio: Range = (0.75, 1.3333)
    """The range of random_resized's width over its height."""
    flip: Share = 0.5
    """The chance of a horizontal flip."""
    policy: str | None = None
    """`autoaugment`, or a RandAugment string such as `rand-m9-mstd0.5-inc1`."""
    jitter: JitterParams = JitterParams()
    erase: EraseParams = EraseParams()
    mixup: MixerParams = MixerParams()
    """At most one of mixup, cutmix and fmix is applied to a batch."""
    cutmix: MixerParams = MixerParams()
    fmix: MixerParams = MixerParams()

    @property
    def keeps_places(self) -> bool:
        """Whether each view is one known window of one image. A policy may turn or shear it."""
        is_mixed = self.mixup.chance or self.cutmix.chance or self.fmix.chance
        return self.crop == "random_resized" and not (self.policy or is_mixed)

    @field_validator("policy")
    @classmethod
    def _is_a_known_policy(cls, policy: str | None) -> str | None:
        if policy is not None and policy != AUTOAUGMENT:
            RandAugment.parse(policy)
        return policy

    @model_validator(mode="after")
    def _one_mixer_at_a_time(self) -> Self:
        if self.mixup.chance + self.cutmix.chance + self.fmix.chance > 1 + 1e-6:
            raise ValueError("has chances for mixup, cutmix and fmix that add up to more than 1")
        return self
