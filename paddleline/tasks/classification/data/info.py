"""The descriptions that are stored beside the packed images, and beside a model's weights."""

from typing import ClassVar

from paddleline.data.cache import BaseCacheInfo
from paddleline.models.info import BaseModelInfo
from paddleline.vision.images.params import Preprocessing

EVEN_ODDS = 0.5


class CacheInfo(BaseCacheInfo):
    preprocessing: Preprocessing


class ModelInfo(BaseModelInfo):
    outputs: ClassVar[tuple[str, ...]] = ("logits",)

    classes: list[str]
    embedding: int | None = None  # outputs that are not classes; 0: the backbone's own features
    thresholds: list[float] | None = None  # multi-label: the score at which each class applies
    temperature: float = 1  # single-label: what the logits are divided by
    unsure_below: float | None = None  # single-label: a best score under this is not to be trusted
    preprocessing: Preprocessing
