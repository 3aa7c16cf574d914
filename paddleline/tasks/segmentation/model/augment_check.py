"""Whether an augmentation would change the class of a place in a mask."""

from random import Random

import cv2
import numpy as np

from paddleline.training.augmentation import Augmentation
from paddleline.vision.backbones.augment_check import PatchCheck, View

SPOTS = (2, 7, 8, 13)  # of those that are kept of each class in each image
SURROUNDINGS = 0.4  # a patch's side, as a share of the input's shorter one
STEADY_SCALE = (0.95, 1.05)


class SpotCheck(PatchCheck):
    def samples(self) -> tuple[np.ndarray, np.ndarray]:
        regions = self.split.regions.repeat(len(SPOTS))
        return regions["class"][:, None], regions["row"]

    def view(self, sample: int) -> View:
        region = self.split.regions[sample // len(SPOTS)]
        row = int(region["row"])
        image = self.split.image(row)
        shape = self.split.mask(row).shape
        place = (region["spots"][SPOTS[sample % len(SPOTS)]] + 0.5) / shape
        zoom = image.shape[0] / self.rules.scaled(shape)[0]
        extent = max(2, round(SURROUNDINGS * min(self.rules.shape) * zoom))
        centre = place * image.shape
        top, left = (centre - extent / 2).clip(0).astype(int)
        around = image.read(np.s_[top : top + extent + 1, left : left + extent + 1])
        patch = cv2.getRectSubPix(around, (extent, extent), (centre - (top, left))[::-1].tolist())
        return View(cv2.resize(patch, (self.side, self.side)), tuple(place))

    def cropped(self, sample: int, random: Random) -> View:
        """A crop moves a place within the view."""
        pixels, place = self.view(sample)
        crop = self.augment.crop
        return View(pixels, tuple((own - random.uniform(0, 1 - crop)) / crop for own in place))

    def without_crops(self) -> Augmentation:
        return Augmentation(augment={"crop": 1, "scale": STEADY_SCALE})
