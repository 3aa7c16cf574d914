"""From an image of any size to the model's inputs, and from their logits back to its mask."""

import math
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np

from paddleline.tasks.segmentation.data.params import Preprocessing
from paddleline.vision.images.blocks import Window
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.params import STRIDE, Shape
from paddleline.vision.images.reduced import Reduced

OVERLAP = 0.25  # of a tile's side, at least
PAINTED_SIDE = 1024  # of the parts in which logits are enlarged


class Tile(NamedTuple):
    seen: Window  # of the scaled image. It may reach past its end.
    owned: Window  # the pixels of the original that this tile answers for


def scaled(image: Reduced, shape: Shape, rules: Preprocessing) -> Pixels:
    if rules.backend == "fast" or image.shape == shape:
        return image.resized(shape, cv2.INTER_LINEAR)
    result: Pixels = cv2.resize(image.pixels, shape[::-1], interpolation=cv2.INTER_AREA)
    return result


def tiles(shape: Shape, rules: Preprocessing) -> list[Tile]:
    """For an original of this shape. Neighbours meet in the middle of their overlap."""
    down, across = map(_spans, shape, rules.scaled(shape), rules.shape)
    return [Tile(*zip(rows, columns, strict=True)) for rows, columns in product(down, across)]


def tile_at(point: np.ndarray | tuple[int, int], shape: Shape, rules: Preprocessing) -> Tile:
    """The one that owns a row and column of the original."""
    row, column = point
    return next(
        t for t in tiles(shape, rules) if row < t.owned[0].stop and column < t.owned[1].stop
    )


def as_input(part: Pixels, rules: Preprocessing) -> Pixels:
    """What is missing is mirrored. Training crops seldom show bars, so those would mislead."""
    below, beside = np.subtract(rules.shape, part.shape[:2]).tolist()
    padded: Pixels = cv2.copyMakeBorder(part, 0, below, 0, beside, cv2.BORDER_REFLECT_101)
    return padded


def painted(logits: np.ndarray, tile: Tile, shape: Shape, rules: Preprocessing) -> np.ndarray:
    """The ids of the tile's own pixels. Logits are enlarged first, which keeps edges smooth."""
    cells = logits.shape[1] / rules.shape[0]  # in a pixel of the input
    step = cells * np.divide(rules.scaled(shape), shape)
    first = (np.array([own.start for own in tile.owned]) + 0.5) * step - 0.5
    first -= cells * np.array([own.start for own in tile.seen])
    ids = np.zeros([own.stop - own.start for own in tile.owned], np.uint8)
    for corner in product(*(range(0, side, PAINTED_SIDE) for side in ids.shape)):
        part = ids[corner[0] :, corner[1] :][:PAINTED_SIDE, :PAINTED_SIDE]
        matrix = np.column_stack([np.diag(step[::-1]), (first + corner * step)[::-1]])
        best = np.full(part.shape, -np.inf, np.float32)
        for id_, plane in enumerate(logits):
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            own = cv2.warpAffine(plane, matrix, part.shape[::-1], None, flags, cv2.BORDER_REPLICATE)
            # Ids rise, so this is a masked copy, without its branches.
            np.maximum(part, (own > best).view(np.uint8) * id_, out=part)
            np.maximum(best, own, out=best)
    return ids


def _spans(original: int, length: int, side: int) -> list[tuple[slice, slice]]:
    """Tiles start at whole cells, so each sees the image on the same grid as one pass would."""
    cells = max(0, math.ceil((length - side) / STRIDE))
    steps = math.ceil(cells / max(1, math.floor((1 - OVERLAP) * side / STRIDE)))
    starts = [STRIDE * (step * cells // steps) for step in range(steps + 1)] if steps else [0]
    seams = [round((a + side + b) / 2 * original / length) for a, b in pairwise(starts)]
    owned = pairwise([0, *seams, original])
    return [(slice(at, at + side), slice(*own)) for at, own in zip(starts, owned, strict=True)]
