"""Finds boxes that probably have the wrong class."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from paddleline.tasks.detection.data.part import CacheInfo
from paddleline.tasks.detection.data.split import BoxSplit
from paddleline.tasks.detection.model.params import TrainParams
from paddleline.vision.backbones.part_review import Maps, Part, PartReview
from paddleline.vision.images.boxes import centres, moved, sides
from paddleline.vision.images.decode import Pixels

MARGIN = 1.15  # times an object's sides
BATCH_SIZE = 4  # the CPU kernels are compiled for each size of batch


class BoxReview(PartReview):
    side = 96

    def model(self, network: str, info: CacheInfo) -> Any:
        from paddleline.tasks.detection.model.start import starting_model

        return starting_model(TrainParams(model=network), info)

    def cached_image(self, split: BoxSplit, row: int) -> Pixels:
        return split.scene(row).image

    def parts(self, split: BoxSplit, row: int, image: Pixels, maps: Maps) -> Iterator[Part]:
        objects = split.objects(row)
        boxes, classes, _ = objects.where(objects.is_plain)
        scale = np.divide(image.shape[:2], split.shapes[row])[::-1]
        patches = [self._patch(image, box) for box in moved(boxes, scale)]
        for start in range(0, len(patches), BATCH_SIZE):
            by_stride = maps(np.stack(patches[start : start + BATCH_SIZE]))
            features = np.concatenate([own.mean((2, 3)) for own in by_stride], axis=1)
            for place, seen in enumerate(features, start):
                yield classes[place], " ".join(f"{own:g}" for own in boxes[place]), seen

    def _patch(self, image: Pixels, box: np.ndarray) -> Pixels:
        extent = (MARGIN * sides(box)).round().clip(2).astype(int).tolist()
        patch = cv2.getRectSubPix(image, extent, (centres(box) - 0.5).tolist())
        resized: Pixels = cv2.resize(patch, (self.side, self.side), interpolation=cv2.INTER_AREA)
        return resized


PART = BoxReview()
