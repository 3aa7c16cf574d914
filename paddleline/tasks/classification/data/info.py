"""The descriptions that are stored beside the packed images, and beside a model's weights."""

from paddleline.classes.data.info import ClassInfo
from paddleline.data.cache import BaseCacheInfo
from paddleline.vision.images.params import Preprocessing


class CacheInfo(BaseCacheInfo):
    preprocessing: Preprocessing


class ModelInfo(ClassInfo):
    embedding: int | None = None  # outputs that are not classes; 0: the backbone's own features
    preprocessing: Preprocessing
