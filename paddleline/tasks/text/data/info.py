"""The descriptions that are stored beside the packed texts, and beside a model's weights."""

from paddleline.classes.data.info import ClassInfo
from paddleline.data.cache import BaseCacheInfo
from paddleline.tasks.text.data.params import Preprocessing


class CacheInfo(BaseCacheInfo):
    preprocessing: Preprocessing


class ModelInfo(ClassInfo):
    preprocessing: Preprocessing

    @property
    def is_student(self) -> bool:
        """Whether it is a tiny classifier, with no encoder."""
        return "depth" not in self.options
