"""From an image of any size to the model's inputs, and from their outputs back to one image.

A package runs these functions too, so `rules` need only have the preprocessing's fields.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import cv2
import numpy as np

from paddleline.data.tensors import Floats
from paddleline.generative.pictures import as_pixels, is_grey, resized, with_channels
from paddleline.vision.images.decode import MAX_PIXELS, Pixels, TooManyPixels
from paddleline.vision.images.params import Shape


def shrunk(pixels: Pixels, rules: Any) -> Pixels:
    """At the size at which the model sees it."""
    shape = pixels.shape[:2]
    if not rules.short_side or min(shape) <= rules.short_side:
        return pixels
    return resized(pixels, tuple(round(side * rules.short_side / min(shape)) for side in shape))


def as_seen(pixels: Pixels, rules: Any) -> Pixels:
    image = with_channels(shrunk(pixels, rules), rules.channels)
    if np.maximum(image.shape[:2], rules.size).prod() * rules.scale**2 > MAX_PIXELS:
        raise TooManyPixels.past(MAX_PIXELS // rules.scale**2)
    return image


def padded(part: Pixels, shape: Shape) -> Pixels:
    """What is missing below and to the right is mirrored."""
    below, beside = np.subtract(shape, part.shape[:2]).tolist()
    return np.atleast_3d(cv2.copyMakeBorder(part, 0, below, 0, beside, cv2.BORDER_REFLECT_101))


def starts(shape: tuple[int, ...], rules: Any) -> list[range]:
    """Of the tiles, down and across."""
    sides = zip(shape[:2], _tile_shape(rules), strict=True)
    return [range(0, max(n - rules.overlap, 1), side - rules.overlap) for n, side in sides]


def tiles(image: Pixels, rules: Any) -> Iterator[Pixels]:
    """In the order of reading."""
    height, width = shape = _tile_shape(rules)
    tops, lefts = starts(image.shape, rules)
    return (padded(image[y : y + height, x : x + width], shape) for y in tops for x in lefts)


def joined(outputs: Iterable[Floats], shape: tuple[int, ...], rules: Any) -> Pixels:
    """From the model's output for each tile of an image of that shape."""
    parts = map(as_pixels, outputs)
    tops, lefts = starts(shape, rules)
    height, width, overlap = (rules.scale * own for own in (*shape[:2], rules.overlap))
    strips = (_spliced(islice(parts, len(lefts)), 1, width, overlap) for _ in tops)
    return _spliced(strips, 0, height, overlap)


def like_original(made: Pixels, original: Pixels, rules: Any, is_restored: bool) -> Pixels:
    """At its size times the scale. A grey image that was only restored stays grey."""
    if is_restored and rules.channels == 3 and is_grey(original):
        made = with_channels(made, 1)
    return resized(made, tuple(rules.scale * side for side in original.shape[:2]))


def _tile_shape(rules: Any) -> Shape:
    height, width = np.broadcast_to(rules.size, 2).tolist()
    return height, width


def _spliced(parts: Iterator[Pixels], axis: int, length: int, overlap: int) -> Pixels:
    """Each fades in over the middle half of the overlap, so no tile's rim is ever used."""
    first = next(parts).swapaxes(0, axis)
    if len(first) >= length:
        return first[:length].swapaxes(0, axis)
    shape = list(first.swapaxes(0, axis).shape)
    shape[axis] = length
    whole = np.empty(shape, np.uint8)
    along = whole.swapaxes(0, axis)
    along[: len(first)] = first
    ramp = np.linspace(-0.5, 1.5, overlap, dtype=np.float32).clip(0, 1)[:, None, None]
    for number, part in enumerate(parts, 1):
        place = along[number * (len(first) - overlap) :][: len(first)]
        own = part.swapaxes(0, axis)[: len(place)]
        place[:overlap] = np.rint(place[:overlap] * (1 - ramp) + own[:overlap] * ramp)
        place[overlap:] = own[overlap:]
    return whole
