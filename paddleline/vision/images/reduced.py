"""The `fast` backend: an image is halved while that leaves it large enough, and then resized once.

Halving averages, so nothing aliases, and a JPEG's decoder can do up to three halvings for less
work than a whole decoding takes.
"""

from typing import NamedTuple

import cv2
import numpy as np

from paddleline.vision.images.params import Shape


class Reduced(NamedTuple):
    pixels: np.ndarray
    shape: Shape  # of the original
    factor: int = 1  # each pixel is the mean of a square of the original's, with this side

    @classmethod
    def whole(cls, pixels: np.ndarray) -> "Reduced":
        return cls(pixels, (pixels.shape[0], pixels.shape[1]))

    def resized(self, shape: Shape, interpolation: int) -> np.ndarray:
        pixels, factor = self.pixels, self.factor
        largest = max(largest_factor(self.shape, shape), factor)
        below, beside = (-side % (largest // factor) for side in pixels.shape[:2])
        if below or beside:
            pixels = cv2.copyMakeBorder(pixels, 0, below, 0, beside, cv2.BORDER_REPLICATE)
        while factor < largest:
            pixels = cv2.resize(pixels, None, None, 0.5, 0.5, cv2.INTER_AREA)
            factor *= 2
        # By its scale and not by its shape, since halving has rounded the sides up.
        down, across = (factor * new / old for new, old in zip(shape, self.shape, strict=True))
        if (down, across) != (1, 1):
            pixels = cv2.resize(pixels, None, None, across, down, interpolation)
        return pixels[: shape[0], : shape[1]]


def largest_factor(shape: Shape, wanted: Shape) -> int:
    """A power of two, by which an image can shrink and still be as large as is `wanted`."""
    ratio = min(shape[0] // wanted[0], shape[1] // wanted[1])
    return 1 << max(ratio.bit_length() - 1, 0)
