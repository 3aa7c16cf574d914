"""Which variant to ship. It is chosen on val, so that test stays an honest check."""

import math
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from paddleline.config.branches import BASE, INT8_SUFFIX
from paddleline.models.metric import ACCURACY, Unit, within_drop
from paddleline.report.evidence import (
    Estimate,
    chance_of_a_better,
    drops,
    mean_chance,
    resampled_drops,
    resampled_means,
    share,
)
from paddleline.report.words import apart_from
from paddleline.search.goal import ReportParams

MOST_RISK = 0.25  # of a drop from the best: among many variants, some look near it by luck
AS_FAST = 1.1  # a smaller speed-up is worth no accuracy, and another timing may reverse it
MUCH_FASTER = 1.5
MOST_INT8_DROP = 3  # points; with more, a variant is not offered for its speed


class Standing(NamedTuple):
    val: float  # like all scores here, as `Unit.merit` turns it
    speedup: float  # over base, measured in turns with it
    size_mb: float
    flaw: str | None = None  # see `Metric.flaw`


class Evidence(NamedTuple):
    """What says how sure a standing is."""

    soft_scores: Sequence[float] = ()  # by val sample
    recalls: Mapping[str, Estimate] = {}  # of the classes that have a floor
    speedup_error: float = 0
    resampled: Sequence[float] = ()  # the bootstrap's val scores, where the metric is no mean
    are_chances: bool = False  # whether the soft scores are calibrated chances of being right


class Check(NamedTuple):
    """One part of the goal, for one variant."""

    fault: str  # what to say if it fails
    passes: bool
    excess: float  # by what share it fails
    risk: float  # the chance that it would fail on far more samples, or far more timings


def verdict(
    standings: Mapping[str, Standing],
    base_latency_ms: float,
    goal: ReportParams,
    guessing: float = -math.inf,
    evidence: Mapping[str, Evidence] | None = None,
    noun: str = "sample",
    unit: Unit = ACCURACY,
) -> dict[str, Any]:
    """`guessing` is the val metric of a model that gives every sample the same answer."""
    known = evidence or dict.fromkeys(standings, Evidence())
    soft_scores = {name: known[name].soft_scores for name in standings}
    are_chances = all(own.are_chances for own in known.values())
    checks = {
        name: list(_checks(standing, known[name], base_latency_ms, goal, unit))
        for name, standing in standings.items()
    }
    for name, standing in standings.items():
        fault = standing.flaw
        if standing.val <= guessing:
            fault = f"is no better than giving every {noun} the same answer"
        if fault:
            checks[name].insert(0, Check(fault, passes=False, excess=1, risk=1))

    def qualified() -> list[str]:
        return [name for name in standings if all(check.passes for check in checks[name])]

    def accuracy(name: str) -> float:
        if are_chances:
            return mean_chance(name, soft_scores)
        return fmean(soft_scores[name]) if len(soft_scores[name]) else standings[name].val

    # Any of these may really be the best, though only one looks it on val.
    bars = [BASE] if goal.against == "base" else qualified() or list(standings)
    reference = max(bars, key=accuracy)
    metrics = {name: standing.val for name, standing in standings.items()}
    if all(map(len, soft_scores.values())):
        lost = {bar: drops(bar, metrics, soft_scores, are_chances) for bar in bars}
    else:
        resampled = {name: known[name].resampled for name in standings}
        lost = {bar: resampled_drops(bar, metrics, resampled) for bar in bars}
    if goal.goal == "fastest":
        for name in standings:
            own = {bar: lost[bar][name] for bar in bars}
            checks[name].append(_drop_check(own, reference, goal, unit))

    eligible = qualified()
    if goal.goal == "fastest":
        fastest = max((standings[name].speedup for name in eligible), default=0)
        eligible = [name for name in eligible if AS_FAST * standings[name].speedup >= fastest]
    recommended = max(eligible, key=lambda n: (accuracy(n), standings[n].speedup), default=None)
    if recommended and goal.goal != "fastest":
        own_scores = {name: _resampled(known[name], accuracy(name)) for name in eligible}
        checks[recommended].append(Check("", True, 0, chance_of_a_better(recommended, own_scores)))
    failures = {name: [check for check in checks[name] if not check.passes] for name in standings}
    faulty = [name for name in standings if failures[name]]
    # Where nothing beats base or nothing qualifies, the user wants to know what came closest.
    others = faulty if recommended in (None, BASE) else []
    estimated = {
        name: own._replace(val=standings[reference].val - lost[reference][name].value)
        for name, own in standings.items()
    }
    return {
        "recommended": recommended,
        "risk": _risk(checks[recommended]) if recommended else None,
        "training_failed": all(standing.val <= guessing for standing in standings.values()),
        "nearest": min(others, key=lambda n: sum(c.excess for c in failures[n]), default=None),
        "ruled_out": {
            name: " and ".join(check.fault for check in failures[name]) for name in faulty
        },
        "reference": reference,
        "estimated_drops": {name: lost[reference][name].value for name in standings},
        "pareto": pareto_front(estimated),
    }


def fast_alternative(
    standings: Mapping[str, Standing], chosen: str, guessing: float, unit: Unit = ACCURACY
) -> str | None:
    """The most accurate of the fastest variants, if those are much faster than the chosen one."""

    def is_sound(name: str) -> bool:
        own = standings[name]
        in_float = standings.get(name.removesuffix(INT8_SUFFIX), own)
        is_close = within_drop(in_float.val - own.val, MOST_INT8_DROP * unit.point)
        return is_close and own.val > guessing and not own.flaw

    speeds = {name: standings[name].speedup for name in filter(is_sound, standings)}
    least = max(
        MUCH_FASTER * standings[chosen].speedup, max(speeds.values(), default=0) / MUCH_FASTER
    )
    fastest = [name for name in speeds if speeds[name] >= least]
    return max(fastest, key=lambda name: (standings[name].val, speeds[name]), default=None)


def pareto_front(standings: Mapping[str, Standing]) -> list[str]:
    """The variants that no other beats in accuracy, speed and size together. The slowest first."""
    points = {name: np.array([s.val, s.speedup, -s.size_mb]) for name, s in standings.items()}
    front = [
        name
        for name, own in points.items()
        if not any((other >= own).all() and (other > own).any() for other in points.values())
    ]
    return sorted(front, key=lambda name: standings[name].speedup)


def _resampled(evidence: Evidence, accuracy: float) -> Sequence[float]:
    if len(evidence.soft_scores):
        return resampled_means(evidence.soft_scores, accuracy)
    return evidence.resampled


def _checks(
    own: Standing, evidence: Evidence, base_latency_ms: float, goal: ReportParams, unit: Unit
) -> Iterator[Check]:
    """Those that need no other variant's accuracy."""
    if goal.max_latency_ms:
        latency = base_latency_ms / own.speedup
        measured = Estimate(latency, latency * evidence.speedup_error / own.speedup)
        yield _ceiling("takes {} ms", measured, goal.max_latency_ms)
    if goal.max_size_mb:
        yield _ceiling("takes {} MB", Estimate(own.size_mb), goal.max_size_mb)
    if goal.min_accuracy:
        measured = share(own.val, len(evidence.soft_scores))
        if len(evidence.resampled):
            measured = Estimate(own.val, float(np.std(evidence.resampled)))
        yield _floor("reaches", "on val", measured, unit.merit(goal.min_accuracy), unit)
    for name, least in goal.min_recall.items():
        yield _floor("recalls", f"of {name} on val", evidence.recalls[name], least, ACCURACY)
    if goal.against == "base" and own.speedup < 1:
        yield Check("is slower than base", False, 1 / own.speedup - 1, 1)


def _ceiling(fault: str, measured: Estimate, most: float) -> Check:
    excess = measured.value / most - 1
    fault = fault.format(apart_from(measured.value, most))
    return Check(fault, excess <= 0, excess, measured.chance_above(most))


def _floor(verb: str, of_what: str, measured: Estimate, least: float, unit: Unit) -> Check:
    value, limit = (unit.shown(unit.merit(own)) for own in (measured.value, least))
    number = apart_from(value, limit, digits=1)
    reached = f"{number}%" if unit.is_fraction else unit.difference(number)
    lack = least - measured.value
    fault = f"{verb} only {reached} {of_what}"
    return Check(fault, within_drop(lack, 0), lack / unit.point, measured.chance_below(least))


def _drop_check(
    against: Mapping[str, Estimate], reference: str, goal: ReportParams, unit: Unit
) -> Check:
    drop = against[reference]
    max_drop = goal.max_drop
    lost = unit.difference(apart_from(unit.shown(drop.value), unit.shown(max_drop)))
    fault = f"loses an estimated {lost} against {reference}"
    passes = within_drop(drop.value, max_drop)
    chance = drop.chance_above(max_drop)
    if passes and goal.against == "best" and chance > MOST_RISK:
        fault += f", with a risk of {chance:.0%} that it is over {unit.shown(max_drop):g}"
        passes = False
    return Check(
        fault,
        passes,
        (drop.value - max_drop) / max(max_drop, unit.point),
        max(each.chance_above(max_drop) for each in against.values()),
    )


def _risk(checks: list[Check]) -> float:
    return 1 - math.prod(1 - check.risk for check in checks)
