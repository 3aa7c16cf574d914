"""The descriptions that are stored beside the packed images, and beside a model's weights."""

from typing import ClassVar

import numpy as np

from paddleline.data.cache import BaseCacheInfo
from paddleline.models.info import BaseModelInfo
from paddleline.tasks.detection.data.params import Preprocessing

USUAL_THRESHOLD = 0.4


class CacheInfo(BaseCacheInfo):
    preprocessing: Preprocessing


class ModelInfo(BaseModelInfo):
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
