"""Random crops of an image and its mask."""

import math
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from paddleline.data.tensors import Tensors
from paddleline.tasks.segmentation.data.params import AugmentParams, Preprocessing
from paddleline.vision.images.blocks import Blocks
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.masks import IGNORE
from paddleline.vision.images.params import whole_cells
from paddleline.vision.images.transforms import color_jitter

SPACING = 3  # pixels between the points at which a crop is judged


class Crop(NamedTuple):
    image: Pixels
    mask: np.ndarray


def training_crop(
    image: Blocks,
    mask: Blocks,
    focus: np.ndarray | None,
    rules: Preprocessing,
    params: AugmentParams,
    random: Random,
) -> Crop:
    """`focus` is a row and column of the mask that the crop must hold."""
    shape = np.array([whole_cells(params.crop * side) for side in rules.shape])
    zoom = math.exp(random.uniform(*map(math.log, params.scale)))
    whole = zoom * np.array(rules.scaled(mask.shape))
    spare = whole - shape  # negative where the crop is the larger
    chances = np.array([random.random(), random.random()])
    # Crops that would reach past an edge end at it, or the rim would seldom be seen.
    wanted = chances * (spare + shape / 2) - shape / 4
    if focus is not None:
        wanted = (focus + 0.5) * whole / mask.shape - (0.1 + 0.8 * chances) * shape
    corner = wanted.clip(spare.clip(max=0), spare.clip(min=0))

    pixels = _cut(image, whole, corner, shape, cv2.INTER_LINEAR, rules.mean_colour)
    ids = _cut(mask, whole, corner, shape, cv2.INTER_NEAREST, (IGNORE,))
    crop = Crop(color_jitter(pixels, params.jitter, random), ids)
    for code, chance in ((1, params.flip), (0, params.vertical_flip)):
        if random.random() < chance:
            crop = Crop(cv2.flip(crop.image, code), cv2.flip(crop.mask, code))
    return crop


def judged_points(masks: np.ndarray, random: np.random.Generator) -> Tensors:
    """One pixel in each small square. Enlarging all logits would cost more than the network."""
    count, height, width = masks.shape
    corners = SPACING * np.indices((height // SPACING, width // SPACING)).reshape(2, 1, -1)
    rows, columns = corners + random.integers(SPACING, size=(2, count, corners.shape[2]))
    points = np.stack([(columns + 0.5) / width, (rows + 0.5) / height], axis=2)
    classes = masks[np.arange(count)[:, None], rows, columns]
    return {"points": (2 * points - 1).astype(np.float32), "classes": classes}


def _cut(
    stored: Blocks,
    whole: np.ndarray,
    corner: np.ndarray,
    shape: np.ndarray,
    interpolation: int,
    fill: tuple[int, ...],
) -> np.ndarray:
    """From `corner` on, as if the picture had first been resized to `whole`."""
    step = stored.shape / whole
    low = np.floor(corner * step - 1).clip(0).astype(int)
    high = np.ceil((corner + shape) * step + 1).astype(int)
    part = stored.read(np.s_[low[0] : high[0], low[1] : high[1]])
    first = (corner + 0.5) * step - 0.5 - low  # OpenCV counts from the first pixel's centre
    matrix = np.column_stack([np.diag(step[::-1]), first[::-1]])
    flags = interpolation | cv2.WARP_INVERSE_MAP
    result: np.ndarray = cv2.warpAffine(
        part, matrix, shape[::-1].tolist(), flags=flags, borderValue=fill
    )
    return result
