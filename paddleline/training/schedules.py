"""The course of the learning rate, and of the image size."""

import math
from bisect import bisect_right

from paddleline.config.fit import FitParams

FULL_SIZE_SHARE = 1 / 3  # of the epochs, at the end


def image_size(params: FitParams, full: int, epoch: int) -> int:
    """Small images are cheap to learn coarse shapes from. Epochs count from 1."""
    growing = params.epochs - math.ceil(params.epochs * FULL_SIZE_SHARE)
    if epoch > growing or params.start_size == 1:
        return full
    share = params.start_size + (1 - params.start_size) * (epoch - 1) / growing
    step = 32 if full >= 128 else 4  # other sides waste work on padding
    return min(full, max(8, step * round(full * share / step)))


def rate_share(params: FitParams, step: int, steps_per_epoch: int) -> float:
    """As a share of the peak."""
    schedule, steps = params.schedule, params.epochs * steps_per_epoch
    rise = round(params.warmup * steps)
    if step < rise:
        return schedule.start + (1 - schedule.start) * (step + 1) / rise
    done = (step - rise) / (steps - rise)
    match schedule.kind:
        case "cosine":
            return schedule.end + (1 - schedule.end) * (1 + math.cos(math.pi * done)) / 2
        case "linear":
            return schedule.end + (1 - schedule.end) * math.pow(1 - done, schedule.power)
        case "step":
            return schedule.gamma ** (
                (step - rise) // max(1, int(schedule.every * steps_per_epoch))
            )
        case "piecewise":
            cuts = bisect_right(schedule.milestones, step / steps_per_epoch)
            return (1, *schedule.factors)[cuts] if schedule.factors else schedule.gamma**cuts
    return 1
