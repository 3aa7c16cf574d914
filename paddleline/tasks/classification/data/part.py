"""How labelled images are packed, and opened again."""

from pathlib import Path

from paddleline.classifiers.data import ClassDataPart, ClassInfo
from paddleline.data.cache import BaseCacheInfo
from paddleline.tasks.classification.data.split import HINTS_FILE, PackedSplit, TaughtSplit
from paddleline.vision.images.packing import ImageDataPart
from paddleline.vision.images.params import Preprocessing


class CacheInfo(BaseCacheInfo):
    preprocessing: Preprocessing


class ImageClassifierInfo(ClassInfo):
    embedding: int | None = None  # outputs that are not classes; 0: the backbone's own features
    preprocessing: Preprocessing


class ImageData(ClassDataPart, ImageDataPart):
    cache_info = CacheInfo
    model_info = ImageClassifierInfo

    def scored_classes(self, info: ImageClassifierInfo) -> list[str] | None:
        return info.classes if info.embedding is None else None

    def open_split(self, stem: Path, classes: list[str], hints: Path | None = None) -> PackedSplit:
        if hints and (hints / HINTS_FILE).exists():
            return TaughtSplit(stem, len(classes), hints)
        return PackedSplit(stem, len(classes))


PART = ImageData()
