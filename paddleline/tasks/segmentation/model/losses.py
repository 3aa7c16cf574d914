"""Losses over the pixels of a whole batch. Each has a row for a pixel and a column for a class.

`truth` is one-hot, and all 0 for a pixel that is ignored. Pixels are ranked by histograms, not by
sorting, as the histograms of a batch's parts add up and are small enough to send.
"""

import paddle
from paddle import Tensor

from paddleline.models.device_tensors import sums_at
from paddleline.training.batch_parts import batch_part

LEVELS = 2048  # of a histogram from 0 to 1. Pixels of one level count as tied.


def cross_entropy(
    log_chances: Tensor, truth: Tensor, weights: Tensor, hardest: float = 1, levels: int = LEVELS
) -> Tensor:
    """The weighted mean over the `hardest` share of the pixels. `weights` are by class."""
    part = batch_part()
    if hardest == 1:
        weighted = truth * weights
        return -(log_chances * weighted).sum() / part.divisor(weighted.sum(), 1e-12)
    logs, own_weights = (log_chances * truth).sum(1), (truth * weights).sum(1)
    level = _level(logs.exp(), levels)
    histograms = [sums_at(level, values, levels) for values in (truth.sum(1), own_weights)]
    counts, masses = part.sum(paddle.stack(histograms)).unbind()
    wanted = (hardest * counts.sum()).round().clip(1)
    kept = ((wanted - counts.cumsum() + counts) / counts.clip(1)).clip(0, 1)  # of each level
    mass = (kept * masses).sum().clip(1e-12)
    return -(logs * own_weights * kept.gather(level)).sum() / (mass * part.share)


def dice(chances: Tensor, truth: Tensor) -> Tensor:
    """One less the soft Dice coefficient, as a mean over the classes that are present."""
    own = (chances * truth).sum(0), (chances * truth.sum(1, keepdim=True)).sum(0), truth.sum(0)
    shared, predicted, counts = batch_part().sum(paddle.stack(own)).unbind()
    is_present = counts.detach().clip(max=1)
    losses = 1 - 2 * shared / (predicted + counts.clip(1))
    return (losses * is_present).sum() / is_present.sum().clip(1)


def lovasz(chances: Tensor, truth: Tensor, levels: int = LEVELS) -> Tensor:
    """Lovász-softmax (Berman et al., 2018), a smooth form of one less the mIoU.

    It is a weighted sum of the errors. A pixel's weight is what the IoU loses by that pixel being
    wrong, once all with larger errors are. In a tie, the class's own pixels go wrong first.
    """
    part, classes = batch_part(), truth.shape[1]
    with paddle.no_grad():
        is_judged = truth.sum(1, keepdim=True).tile([1, classes])
        rank = _level(1 - (chances - truth).abs(), levels)
        rows = truth.astype("int32") + 2 * paddle.arange(classes, dtype="int32")
        bins = (rows * levels + rank).flatten()
        counts = part.sum(sums_at(bins, is_judged.flatten(), classes * 2 * levels))
        others, own = counts.reshape([classes, 2, levels]).unbind(1)
        sizes = own.sum(1, keepdim=True)
        unions = (sizes + others.cumsum(1) - others).clip(1)  # before each level
        is_present = sizes.clip(max=1)
        of_others = (sizes - own.cumsum(1)) / (unions * (unions + others))
        slopes = paddle.stack([of_others, -1 / unions], 1) / (is_present.sum().clip(1) * part.share)
        by_pixel = slopes.flatten().gather(bins).reshape(truth.shape) * is_judged
    return ((chances - truth) * by_pixel).sum()


def _level(values: Tensor, levels: int) -> Tensor:
    """A loss that has diverged gives NaN, which must not index outside the histogram."""
    return (values.detach() * (levels - 1)).round().astype("int32").clip(0, levels - 1)
