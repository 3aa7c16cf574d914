"""Finds the images in which all that is painted as one class probably is another."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from paddleline.tasks.segmentation.data.part import CacheInfo
from paddleline.tasks.segmentation.data.split import MaskSplit
from paddleline.tasks.segmentation.model.params import TrainParams
from paddleline.vision.backbones.part_review import Maps, Part, PartReview
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.masks import IGNORE, histogram, resized

LEAST_SHARE = 0.002  # of an image. A smaller region hardly shows in the maps.


class MaskReview(PartReview):
    side = 288

    def model(self, network: str, info: CacheInfo) -> Any:
        from paddleline.tasks.segmentation.model.segmenter import starting_model

        return starting_model(TrainParams(model=network), info)

    def cached_image(self, split: MaskSplit, row: int) -> Pixels:
        return split.image(row).read()

    def parts(self, split: MaskSplit, row: int, image: Pixels, maps: Maps) -> Iterator[Part]:
        shape = self.side, self.side
        by_stride = maps(cv2.resize(image, shape, interpolation=cv2.INTER_AREA)[None])
        mask = resized(split.mask(row).read(), shape)
        for id_ in np.flatnonzero(histogram(mask)[:IGNORE] >= LEAST_SHARE * mask.size):
            region = (mask == id_).astype(np.float32)
            yield int(id_), "", np.concatenate([_mean_within(own, region) for (own,) in by_stride])


def _mean_within(features: np.ndarray, region: np.ndarray) -> np.ndarray:
    weights = cv2.resize(region, features.shape[:0:-1], interpolation=cv2.INTER_AREA).ravel()
    mean: np.ndarray = features.reshape(len(features), -1) @ weights / weights.sum()
    return mean


PART = MaskReview()
