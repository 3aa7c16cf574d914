"""Whether an augmentation would change the class of an object: by its look, place or size."""

import math
from collections.abc import Callable
from functools import cached_property, lru_cache
from random import Random

import cv2
import numpy as np

from paddleline.tasks.detection.data.augment import Scene
from paddleline.training.augmentation import Augmentation
from paddleline.vision.backbones.augment_check import PatchCheck, View
from paddleline.vision.images.boxes import centres, sides

MARGIN = 1.25  # times the object's longer side
STEADY_SCALE = (0.95, 1.05)


class ObjectCheck(PatchCheck):
    def samples(self) -> tuple[np.ndarray, np.ndarray]:
        objects = self.split.all_objects
        return np.where(objects.is_plain, objects.classes, -1)[:, None], self._rows

    def view(self, sample: int) -> View:
        scene = self._scene(int(self._rows[sample]))
        box = scene.objects.boxes[sample - scene.numbers[0]]
        extent = max(2, round(MARGIN * sides(box).max()))
        patch = cv2.getRectSubPix(scene.image, (extent, extent), (centres(box) - 0.5).tolist())
        y, x = centres(box)[::-1] / scene.image.shape[:2]
        size = math.log(extent / max(scene.image.shape))
        return View(cv2.resize(patch, (self.side, self.side)), (y, x, size))

    def cropped(self, sample: int, random: Random) -> View:
        pixels, (y, x, size) = self.view(sample)
        if random.random() < self.augment.mosaic:
            y, x = random.random(), random.random()
        return View(pixels, (y, x, size + random.uniform(*map(math.log, self.augment.scale))))

    def without_crops(self) -> Augmentation:
        return Augmentation(augment={"mosaic": 0, "scale": STEADY_SCALE})

    @cached_property
    def _rows(self) -> np.ndarray:
        return np.arange(len(self.split)).repeat(self.split.counts)

    @cached_property
    def _scene(self) -> Callable[[int], Scene]:
        return lru_cache(maxsize=1)(self.split.scene)  # an image's objects follow each other
