"""How images with boxes are packed, and opened again."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

import numpy as np

from paddleline.data.cache import BaseCacheInfo
from paddleline.models.info import BaseModelInfo
from paddleline.tasks.detection.data.params import Preprocessing
from paddleline.tasks.detection.data.split import BoxSplit, Target, stated_areas, write_targets
from paddleline.vision.images.packing import ImageDataPart

USUAL_THRESHOLD = 0.4


class CacheInfo(BaseCacheInfo):
    preprocessing: Preprocessing


class DetectorInfo(BaseModelInfo):
    outputs: ClassVar[tuple[str, ...]] = ("scores", "boxes", "classes")
    raw_outputs: ClassVar[tuple[str, ...]] = ("candidate_boxes", "candidate_scores")

    classes: list[str]
    max_boxes: int = 100  # for one image
    nms_iou: float = 0.6
    thresholds: list[float] | None = None  # by class, the score that a box needs
    preprocessing: Preprocessing

    def min_scores(self) -> np.ndarray:
        """By class. Until a model is exported, they are not tuned."""
        return np.array(self.thresholds or [USUAL_THRESHOLD] * len(self.classes))


class BoxData(ImageDataPart):
    cache_info = CacheInfo
    model_info = DetectorInfo

    def write_targets(self, targets: list[Target], stem: Path) -> None:
        write_targets(targets, stem)

    def with_class_ids(self, target: Target, ids: Mapping[int, int], info: DetectorInfo) -> Target:
        """An image stays, without the objects of classes that the model lacks."""
        known = [(ids[id_], box, kind) for id_, box, kind in target["objects"] if id_ in ids]
        pairs = zip(target["objects"], stated_areas(target), strict=True)
        areas = [area for (id_, *_), area in pairs if id_ in ids]
        return Target(shape=target["shape"], objects=known, areas=areas)

    def open_split(self, stem: Path, classes: list[str], hints: Path | None = None) -> BoxSplit:
        return BoxSplit(stem)


PART = BoxData()
