"""The one definition of how an image is sized for evaluation, calibration and prediction."""

import cv2
import numpy as np
from PIL import Image

from paddleline.config.preprocess import Preprocessing
from paddleline.data.decode import Pixels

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


def evaluation_view(image: Pixels, rules: Preprocessing) -> Pixels:
    return _center_crop(resize_short_side(image, rules), rules.size, rules.size, rules)


def shrink(image: Pixels, rules: Preprocessing) -> Pixels:
    """The smallest form of an image that still has the same evaluation view."""
    return resize_short_side(image, rules) if min(image.shape[:2]) > rules.short_side else image


def resize_short_side(image: Pixels, rules: Preprocessing) -> Pixels:
    height = width = float(rules.short_side)
    if rules.fit == "crop":
        short = min(image.shape[:2])
        image = _center_crop(image, short * MAX_ASPECT, short * MAX_ASPECT, rules)
        height, width = (side * rules.short_side / short for side in image.shape[:2])
    if (height, width) == image.shape[:2]:
        return image
    pil_filter, opencv_filter = _FILTERS[rules.interpolation]
    # timm and torchvision round the long side down and antialias; PaddleClas does neither.
    if rules.backend == "pil":
        return np.asarray(Image.fromarray(image).resize((int(width), int(height)), pil_filter))
    resized: Pixels = cv2.resize(image, (round(width), round(height)), interpolation=opencv_filter)
    return resized


def _center_crop(image: Pixels, height: int, width: int, rules: Preprocessing) -> Pixels:
    spare = max(image.shape[0] - height, 0), max(image.shape[1] - width, 0)
    top, left = (round(n / 2) if rules.backend == "pil" else n // 2 for n in spare)
    return image[top : top + height, left : left + width]
