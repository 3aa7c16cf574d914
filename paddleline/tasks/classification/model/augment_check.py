"""Whether an augmentation would change the class of a whole image."""

from random import Random

import numpy as np

from paddleline.training.augmentation import Augmentation
from paddleline.vision.backbones.augment_check import AugmentCheck, View
from paddleline.vision.images.augment_params import AugmentParams
from paddleline.vision.images.transforms import training_view, whole_view

SMALL_IMAGES = 64 * 64  # pixels. Many of these cost little, and an untrained network needs many.
JUDGED_SHAPES = 50
SLIGHT_CROP = 0.95  # of an image's area


class ImageCheck(AugmentCheck):
    @property
    def budget(self) -> int:
        return 800 if np.prod(self.rules.shape) <= SMALL_IMAGES else super().budget

    def samples(self) -> tuple[np.ndarray, np.ndarray]:
        return self.split.labels, np.arange(len(self.split))

    def view(self, sample: int) -> View:
        return View(whole_view(self.split.image(sample), self.rules))

    def cropped(self, sample: int, random: Random) -> View:
        crop = self.augment.model_dump(include={"crop", "padding", "area", "ratio"})
        only_crop = AugmentParams(**crop, flip=0)
        return View(training_view(self.split.image(sample), self.rules, only_crop, random))

    def without_crops(self) -> Augmentation | None:
        """Prediction's centre crop would cut the subject off too."""
        remedy = Augmentation()
        if self.augment.crop == "random_resized":
            remedy.augment = {"crop": "pad", "padding": min(self.rules.shape) // 64}
        if self.rules.fit == "crop" and self._share_in_view() < SLIGHT_CROP:
            remedy.preprocessing = {"fit": "stretch", "resize": None}
        return remedy if remedy.augment or remedy.preprocessing else None

    def _share_in_view(self) -> float:
        rows = range(0, len(self.split), len(self.split) // JUDGED_SHAPES + 1)
        shapes = np.array([self.split.image(row).shape[:2] for row in rows])
        resized = shapes * np.divide(self.rules.frame, shapes).max(1, keepdims=True)
        return float(np.mean(np.prod(self.rules.shape) / resized.prod(1)))
