"""How labelled images are packed, and opened again."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from paddleline.errors import UserError
from paddleline.tasks.classification import MULTI_LABEL
from paddleline.tasks.classification.data.info import CacheInfo, ModelInfo
from paddleline.tasks.classification.data.split import HINTS_FILE, PackedSplit, TaughtSplit
from paddleline.tasks.classification.data.targets import labels_file, padded_labels
from paddleline.vision.images.data_part import ImageDataPart


class ImageData(ImageDataPart):
    cache_info = CacheInfo
    model_info = ModelInfo

    def write_targets(self, targets: list[Sequence[int]], stem: Path) -> None:
        np.save(labels_file(stem), padded_labels(targets))

    def scored_classes(self, info: ModelInfo) -> list[str] | None:
        return info.classes if info.embedding is None else None

    def with_class_ids(
        self, target: Sequence[int], ids: Mapping[int, int], info: ModelInfo
    ) -> tuple[int, ...] | None:
        known = tuple(ids[id_] for id_ in target if id_ in ids)
        if info.task == MULTI_LABEL:
            return known
        if len(target) != 1:
            raise UserError("The data is multi-label, but the model gives an image one class.")
        return known or None

    def open_split(self, stem: Path, classes: list[str], hints: Path | None = None) -> PackedSplit:
        if hints and (hints / HINTS_FILE).exists():
            return TaughtSplit(stem, len(classes), hints)
        return PackedSplit(stem, len(classes))


PART = ImageData()
