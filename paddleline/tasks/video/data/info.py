"""The descriptions that are stored beside the packed clips, and beside a model's weights."""

from typing import ClassVar

from paddleline.classes.data.info import ClassInfo
from paddleline.data.cache import BaseCacheInfo
from paddleline.tasks.video.data.params import Preprocessing


class CacheInfo(BaseCacheInfo):
    preprocessing: Preprocessing


class ModelInfo(ClassInfo):
    whole_outputs: ClassVar[tuple[str, ...]] = ("logits",)  # a long video takes further runs

    preprocessing: Preprocessing
