"""The input size that a data set's objects call for."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from paddleline.vision.images.cells import STRIDE
from paddleline.vision.images.params import Shape
from paddleline.vision.labels.objects.annotations import Box

LONG_SIDES = (320, 384, 448, 512)
CLEAR_SIDE = 16  # pixels: two of the finest cells
SMALL_SHARE = 0.25  # of a class's objects, that may be smaller than that
ODD_SHARE = 0.1  # of the images, that may be of another shape than the input


def suited_shape(images: Iterable[tuple[Shape, list[Box]]]) -> Shape:
    """The smallest at which every class is seen clearly, in the images' own proportions."""
    shapes = []
    by_class = defaultdict(list)
    for shape, boxes in images:
        shapes.append(shape)
        for name, (x0, y0, x1, y1), *_ in boxes:
            by_class[name].append(math.sqrt((x1 - x0) * (y1 - y0)) / max(shape))
    smallest = min((np.quantile(own, SMALL_SHARE) for own in by_class.values()), default=1)
    longs = np.max(shapes, axis=1)
    side = next((side for side in LONG_SIDES if side * smallest >= CLEAR_SIDE), LONG_SIDES[-1])
    side = min(side, 2 * np.median(longs), max(np.median(longs), LONG_SIDES[0]))
    shares = np.quantile(np.divide(shapes, longs[:, None]), 1 - ODD_SHARE, axis=0)
    height, width = (STRIDE * max(2, math.ceil(side * share / STRIDE - 0.1)) for share in shares)
    return height, width
