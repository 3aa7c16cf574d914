"""The descriptions that are stored beside the packed images, and beside a model's weights."""

from typing import ClassVar

from paddleline.data.cache import BaseCacheInfo
from paddleline.models.info import BaseModelInfo
from paddleline.tasks.segmentation.data.params import Preprocessing


class CacheInfo(BaseCacheInfo):
    preprocessing: Preprocessing


class ModelInfo(BaseModelInfo):
    outputs: ClassVar[tuple[str, ...]] = ("logits",)  # by class, for each cell of the input
    whole_outputs: ClassVar[tuple[str, ...]] = ("masks",)  # a PNG of ids, at the original's size

    classes: list[str]
    preprocessing: Preprocessing
