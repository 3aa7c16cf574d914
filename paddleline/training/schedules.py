"""The learning rate at each step, as a share of its peak."""

import math
from bisect import bisect_right

from paddleline.config.fit import FitParams


def rate_share(params: FitParams, step: int, steps_per_epoch: int) -> float:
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
