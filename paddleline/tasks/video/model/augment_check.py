"""Whether an augmentation would change the class of a clip."""

from random import Random

import numpy as np

from paddleline.tasks.video.data.params import AugmentParams, SamplingParams
from paddleline.training.augmentation import Augmentation
from paddleline.vision.backbones.augment_check import AugmentCheck, View
from paddleline.vision.images.augment_params import JitterParams


class ClipCheck(AugmentCheck):
    @property
    def budget(self) -> int:
        return 80

    def samples(self) -> tuple[np.ndarray, np.ndarray]:
        return self.split.labels, np.arange(len(self.split))

    def view(self, sample: int) -> View:
        return View(self.split.example(sample, self.rules)["frames"])

    def cropped(self, sample: int, random: Random) -> View:
        only_crop = AugmentParams(area=self.augment.area, jitter=JitterParams())
        params = SamplingParams(augment=only_crop)
        return View(
            self.split.training_example(sample, self.rules, params, random).inputs["frames"]
        )

    def without_crops(self) -> Augmentation | None:
        return Augmentation(augment={"area": (1, 1)}) if self.augment.area[0] < 1 else None
