"""Which variant to ship. It is chosen on val, so that test stays an honest check."""

from collections.abc import Mapping
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from paddleline.config.branches import BASE
from paddleline.config.report import ReportParams
from paddleline.tasks.task import within_drop

CONFIDENCE = 0.95


class Standing(NamedTuple):
    val: float
    speedup: float  # over base, measured in turns with it
    size_mb: float


def verdict(
    standings: Mapping[str, Standing], base_latency_ms: float, goal: ReportParams
) -> dict[str, Any]:
    faults = {name: _faults(name, standings, base_latency_ms, goal) for name in standings}

    def merit(name: str) -> tuple[float, float]:
        val, speedup, _ = standings[name]
        return (speedup, val) if goal.goal == "fastest" else (val, speedup)

    recommended = max((name for name in standings if not faults[name]), key=merit, default=None)
    # Where base wins or nothing does, the user wants to know what came closest.
    others = [name for name in standings if faults[name]] if recommended in (None, BASE) else []
    return {
        "recommended": recommended,
        "nearest": min(others, key=lambda name: sum(faults[name].values()), default=None),
        "ruled_out": {name: ", ".join(found) for name, found in faults.items() if found},
        "pareto": pareto_front(standings),
    }


def pareto_front(standings: Mapping[str, Standing]) -> list[str]:
    """The variants that no other beats in accuracy, speed and size together. The slowest first."""
    points = {name: np.array([s.val, s.speedup, -s.size_mb]) for name, s in standings.items()}
    front = [
        name
        for name, own in points.items()
        if not any((other >= own).all() and (other > own).any() for other in points.values())
    ]
    return sorted(front, key=lambda name: standings[name].speedup)


def paired_interval(ours: list[float], base: list[float]) -> tuple[float, float]:
    """For the mean change over the same images.

    One imagined image is added on each side (after Agresti and Min, 2005), so that a small split
    on which no answer changed does not claim certainty.
    """
    changes = np.subtract(ours, base)
    count = len(changes) + 2
    mean = changes.sum() / count
    spread = np.sqrt(((np.square(changes).sum() + 1) / count - mean**2) / count)
    reach = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) * spread
    return max(float(mean - reach), -1), min(float(mean + reach), 1)


def _faults(
    name: str, standings: Mapping[str, Standing], base_latency_ms: float, goal: ReportParams
) -> dict[str, float]:
    """Each limit that the variant breaks, and by what share."""
    own, faults = standings[name], {}
    drop, latency = standings[BASE].val - own.val, base_latency_ms / own.speedup
    if goal.goal == "fastest" and not within_drop(drop, goal.max_drop):
        faults[f"loses {drop:.1%} on val"] = (drop - goal.max_drop) / max(goal.max_drop, 0.01)
    if goal.max_latency_ms and latency > goal.max_latency_ms:
        faults[f"takes {latency:.2f} ms"] = latency / goal.max_latency_ms - 1
    if goal.max_size_mb and own.size_mb > goal.max_size_mb:
        faults[f"takes {own.size_mb:.2f} MB"] = own.size_mb / goal.max_size_mb - 1
    if own.speedup < 1:
        faults["is slower than base"] = 1 / own.speedup - 1
    return faults
