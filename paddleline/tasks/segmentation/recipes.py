"""The size, the tiling and the epochs that follow from the data."""

import math
from typing import NamedTuple

import numpy as np

from paddleline.tasks.segmentation import TASK
from paddleline.tasks.segmentation.data.params import WHOLE_UP_TO, AugmentParams
from paddleline.tasks.segmentation.labels.audit import MaskAudit
from paddleline.tasks.segmentation.labels.params import PrepareParams
from paddleline.tasks.segmentation.labels.part import PART as LABELS
from paddleline.vision.images.params import MIN_CELL_SIDE, STRIDE, Shape
from paddleline.vision.recipes import DenseRecipes, given_shape, sized
from paddleline.workspace.recipes import Settings, effort, epochs_for

MOST_PIXELS = 512 * 512  # of an input
TILE = (512, 512)
CLEAR_WIDTH = 3  # pixels, below which a class's regions begin to vanish
ODD_SHARE = 0.1  # of the images, that may be larger than the input
MEGAPIXELS_SEEN = 160  # in training on one megapixel of data
MIN_EPOCHS = 12
MAX_EPOCHS = 400


class Framing(NamedTuple):
    shape: Shape
    scale: float
    is_tiled: bool
    is_thin: bool  # whether a class is too narrow for cells of four pixels


class SegmentationRecipes(DenseRecipes):
    task = TASK

    def fitted_to(self, prepare: PrepareParams, settings: Settings) -> Settings:
        audit, trained = LABELS.sampled(prepare)
        framing = suited_framing(audit, given_shape(settings))
        pixels = np.mean([image.pixels for image in audit.usable]) * framing.scale**2
        crop = math.prod(framing.shape) * AugmentParams().crop ** 2
        for_one = MEGAPIXELS_SEEN * math.sqrt(pixels / 1e6) / (crop / 1e6)
        tiles = max(1, pixels / math.prod(framing.shape))  # an epoch takes one crop of each image
        epochs = epochs_for(trained, effort(settings) * for_one, MIN_EPOCHS, MAX_EPOCHS * tiles)
        longest = max(max(image.shape) for image in audit.usable)
        fitted: Settings = {
            "preprocess.scale": framing.scale,
            "preprocess.whole_up_to": 0 if framing.is_tiled else max(WHOLE_UP_TO, 2 * longest),
            "train.save_every": max(1, epochs // 100),
            "preprocess.cell": 2 if framing.is_thin else 4,
        }
        return fitted | sized(framing.shape, epochs, settings)


def suited_framing(audit: MaskAudit, shape: Shape | None = None) -> Framing:
    """Whole images, as large as is affordable, unless a class would then be too thin to see."""
    shapes = np.array([image.shape for image in audit.usable])
    usual = np.quantile(shapes, 1 - ODD_SHARE, axis=0)
    scale = min(np.divide(shape, usual)) if shape else min(1, math.sqrt(MOST_PIXELS / usual.prod()))
    # Across a region, all pixels but one lie in a solid square.
    pixels, solid = audit.pixels(), audit.pixels(only_solid=True)
    width = min(pixels[name] / (pixels[name] - solid[name]) for name in pixels if name)
    needed = min(1, CLEAR_WIDTH / width)
    if needed > 1.25 * scale:
        return Framing(shape or TILE, round(needed, 3), True, width * needed < CLEAR_WIDTH - 0.01)
    height, across = (
        max(MIN_CELL_SIDE, STRIDE * math.ceil(side * scale / STRIDE)) for side in usual
    )
    # Squares of one size are usually cut from larger scenes, which prediction is then given.
    are_cut = len(np.unique(shapes)) == 1
    is_thin = width * scale < CLEAR_WIDTH
    return Framing(shape or (height, across), round(float(scale), 3), are_cut, is_thin)


PART = SegmentationRecipes()
