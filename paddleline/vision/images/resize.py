"""The one definition of how an image is sized for evaluation, calibration and prediction."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.params import Preprocessing, Shape
from paddleline.vision.images.reduced import Reduced

# Longer strips lose their ends first: the centre crop would drop them anyway, and enlarging
# a 1 x 50,000 image whole would take gigabytes.
MAX_ASPECT = 16

_FILTERS = {
    "nearest": (Image.Resampling.NEAREST, cv2.INTER_NEAREST),
    "bilinear": (Image.Resampling.BILINEAR, cv2.INTER_LINEAR),
    "bicubic": (Image.Resampling.BICUBIC, cv2.INTER_CUBIC),
    "lanczos": (Image.Resampling.LANCZOS, cv2.INTER_LANCZOS4),
    "area": (Image.Resampling.BOX, cv2.INTER_AREA),
}


class Placement(NamedTuple):
    """Where an original lies in its evaluation view: view = original * scale + offset."""

    scale: np.ndarray  # x, y
    offset: np.ndarray

    def to_view(self, points: np.ndarray) -> np.ndarray:
        """For (x, y) points, with (0, 0) at the outer corner of the first pixel."""
        moved: np.ndarray = points * self.scale + self.offset
        return moved

    def to_original(self, points: np.ndarray) -> np.ndarray:
        moved: np.ndarray = (points - self.offset) / self.scale
        return moved


def evaluation_view(image: Pixels | Reduced, rules: Preprocessing) -> Pixels:
    resized = resize_short_side(image, rules)
    if rules.fit == "letterbox":
        return _letterboxed(resized, rules)
    return _center_crop(resized, rules.shape, rules)


def placement(shape: Shape, rules: Preprocessing) -> Placement:
    """The way between an image of this shape and its evaluation view."""
    kept = _kept_shape(shape, rules)
    resized = rules.resized_shape(kept)
    scale = np.divide(resized, kept)
    offset = -scale * _margins(shape, kept, rules)
    if rules.fit == "letterbox":
        offset += _margins(rules.shape, resized, rules)
    else:
        offset -= _margins(resized, rules.shape, rules)
    return Placement(scale[::-1], offset[::-1])


def shrink(image: Pixels | Reduced, rules: Preprocessing) -> Pixels:
    """The smallest form of an image that still has the same evaluation view."""
    image = image if isinstance(image, Reduced) else Reduced.whole(image)
    larger = [side > wanted for side, wanted in zip(image.shape, rules.frame, strict=True)]
    is_large = any(larger) if rules.fit == "letterbox" else all(larger)
    return resize_short_side(image, rules) if is_large else image.pixels


def resize_short_side(image: Pixels | Reduced, rules: Preprocessing) -> Pixels:
    """Resize to cover the input's frame, to fill it or to fit within it, as `fit` says."""
    image = image if isinstance(image, Reduced) else Reduced.whole(image)
    if _kept_shape(image.shape, rules) != image.shape:
        kept = _kept_shape(image.pixels.shape[:2], rules)
        image = Reduced.whole(_center_crop(image.pixels, kept, rules))
    shape = rules.resized_shape(image.shape)
    pil_filter, opencv_filter = _FILTERS[rules.interpolation]
    if rules.backend == "fast" or shape == image.shape:
        return image.resized(shape, opencv_filter)
    if rules.backend == "pil":
        return np.asarray(Image.fromarray(image.pixels).resize(shape[::-1], pil_filter))
    resized: Pixels = cv2.resize(image.pixels, shape[::-1], interpolation=opencv_filter)
    return resized


def _kept_shape(shape: Shape, rules: Preprocessing) -> Shape:
    if rules.fit != "crop":
        return shape
    height, width = shape
    frame_height, frame_width = rules.frame
    tallest = math.ceil(MAX_ASPECT * width * frame_height / frame_width)
    widest = math.ceil(MAX_ASPECT * height * frame_width / frame_height)
    return min(height, tallest), min(width, widest)


def _margins(outer: Shape, inner: Shape, rules: Preprocessing) -> Shape:
    """Above and to the left of a centred rectangle."""
    whole = round if rules.backend == "pil" else math.floor
    return whole((outer[0] - inner[0]) / 2), whole((outer[1] - inner[1]) / 2)


def _center_crop(image: Pixels, shape: Shape, rules: Preprocessing) -> Pixels:
    top, left = _margins(image.shape[:2], shape, rules)
    return image[top : top + shape[0], left : left + shape[1]]


def _letterboxed(image: Pixels, rules: Preprocessing) -> Pixels:
    """The bars have the mean colour, which normalization turns into zeros."""
    height, width = image.shape[:2]
    top, left = _margins(rules.shape, (height, width), rules)
    bars = top, rules.shape[0] - height - top, left, rules.shape[1] - width - left
    canvas: Pixels = cv2.copyMakeBorder(image, *bars, cv2.BORDER_CONSTANT, None, rules.mean_colour)
    return canvas
