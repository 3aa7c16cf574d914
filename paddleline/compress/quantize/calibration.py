"""The images whose activations set the INT8 ranges."""

from pathlib import Path

import numpy as np

from paddleline.config.preprocess import Preprocessing
from paddleline.console import warn
from paddleline.data.cache import PackedSplit
from paddleline.data.decode import ImageError, Pixels, decode
from paddleline.data.filenames import may_be_image
from paddleline.data.resize import evaluation_view
from paddleline.data.sources import open_source
from paddleline.errors import UserError

BATCH_SIZE = 8


def calibration_batches(
    train: PackedSplit, unlabelled: Path | None, rules: Preprocessing, count: int
) -> list[np.ndarray]:
    """From a folder or an archive of unlabelled images if one is given, else from train."""
    if not unlabelled:
        if not len(train):
            raise UserError("There are no training images. Name others in quantize.calibration.")
        return train.sample_views(rules, count, BATCH_SIZE)

    source = open_source(unlabelled)
    names = [name for name in source.names if may_be_image(name)]
    chosen = [names[i] for i in np.random.default_rng(0).permutation(len(names))[:count]]
    views: list[Pixels] = []
    for name in sorted(chosen, key=source.position):
        try:
            views.append(evaluation_view(decode(source.read(name)), rules))
        except (ImageError, OSError) as error:
            warn(f"quantize.calibration: {name} is left out: {error}")
    if not views:
        raise UserError(f"quantize.calibration: {unlabelled} holds no usable images.")
    return [np.stack(views[i : i + BATCH_SIZE]) for i in range(0, len(views), BATCH_SIZE)]
