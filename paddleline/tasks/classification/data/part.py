"""How labelled images are packed, and opened again."""

from pathlib import Path

from paddleline.classes.data.part import ClassDataPart
from paddleline.tasks.classification.data.info import CacheInfo, ModelInfo
from paddleline.tasks.classification.data.split import HINTS_FILE, PackedSplit, TaughtSplit
from paddleline.vision.images.data_part import ImageDataPart


class ImageData(ClassDataPart, ImageDataPart):
    cache_info = CacheInfo
    model_info = ModelInfo

    def scored_classes(self, info: ModelInfo) -> list[str] | None:
        return info.classes if info.embedding is None else None

    def open_split(self, stem: Path, classes: list[str], hints: Path | None = None) -> PackedSplit:
        if hints and (hints / HINTS_FILE).exists():
            return TaughtSplit(stem, len(classes), hints)
        return PackedSplit(stem, len(classes))


PART = ImageData()
