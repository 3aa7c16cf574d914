"""How the values of 16-bit and float images become 8 bits."""

import math
from collections.abc import Iterable
from typing import Literal

import cv2
import numpy as np

Bounds = tuple[float, float]
# The values that become black and white. With "auto", each image's own values suggest them.
# None is for bundles that record no range: they take every float image to run from 0 to 1.
ValueRange = Bounds | Literal["auto"] | None

SIXTEEN_BITS = (0, 65535)
WHITE_IN_12_BITS = 4095
_NO_DATA = -9999  # and below, as maps and scans mark it
_ODD_IMAGES = 0.01  # the share that may reach past a data set's range
_OVERSHOOT = 1.02  # as resampling leaves it


def in_8_bits(values: np.ndarray, value_range: ValueRange) -> np.ndarray:
    low, high = value_range if isinstance(value_range, tuple) else _guessed(values, value_range)
    scaled = np.nan_to_num((values - float(low)) * (255 / (high - low)))
    result: np.ndarray = scaled.clip(0, 255).round().astype(np.uint8)
    return result


def extent_of(values: np.ndarray) -> Bounds:
    """Its least and greatest value, apart from single dead or hot pixels."""
    values = values.astype(np.float32)
    is_valid = np.isfinite(values) & (values > _NO_DATA)
    if not is_valid.any():
        return 0, 0
    if not is_valid.all():
        values = np.where(is_valid, values, np.median(values[is_valid]))
    square = np.ones((2, 2), np.uint8)
    # The first row and column have too few neighbours, unless they are all that there is.
    inner = np.s_[1:, 1:] if min(values.shape[:2]) > 1 else np.s_[:]
    low = cv2.dilate(values, square)[inner].min()
    high = cv2.erode(values, square)[inner].max()
    return (float(low), float(high)) if low < high else (float(values.min()), float(values.max()))


def range_of(extents: Iterable[Bounds]) -> Bounds:
    """One range for these images. It is round, so that further images seldom change it."""
    lows, highs = zip(*extents, strict=True)
    low = float(np.quantile(lows, _ODD_IMAGES, method="lower"))
    high = float(np.quantile(highs, 1 - _ODD_IMAGES, method="higher"))
    if high <= low or -(_OVERSHOOT - 1) * high <= low <= 0.75 * high:
        return 0, _usual_white(high)
    step = 2 ** math.floor(math.log2((high - low) / 4))  # a narrow band, as of temperatures
    return step * math.floor(low / step), step * math.ceil(high / step)


def _usual_white(high: float) -> float:
    """1, 255, 1023, 4095 and so on."""
    if high <= 0:
        return 1
    power = math.ceil(math.log(high / _OVERSHOOT, 4))
    return 4.0**power - (power >= 4)


def _guessed(values: np.ndarray, value_range: ValueRange) -> Bounds:
    if values.dtype.kind == "f":
        return range_of([(0, max(extent_of(values)[1], 1))]) if value_range else (0, 1)
    # Cameras store 12 bits in a 16-bit file.
    return (0, WHITE_IN_12_BITS) if values.max() <= WHITE_IN_12_BITS else SIXTEEN_BITS
