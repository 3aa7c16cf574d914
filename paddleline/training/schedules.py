"""The course of the learning rate."""

import math
from bisect import bisect_right

from paddleline.training.params import BaseFitParams


def rate_share(params: BaseFitParams, step: int, steps_per_epoch: int) -> float:
    """As a share of the peak."""
    schedule = params.schedule
    steps = params.epochs * steps_per_epoch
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
            steps_between_cuts = max(1, int(schedule.every * steps_per_epoch))
            return schedule.gamma ** ((step - rise) // steps_between_cuts)
        case "piecewise":
            cuts = bisect_right(schedule.milestones, step / steps_per_epoch)
            return (1, *schedule.factors)[cuts] if schedule.factors else schedule.gamma**cuts
    return 1
