"""Which candidates to train, and why each of the others lost. It reads measurements, no clock."""

from dataclasses import asdict, dataclass
from typing import Any

from paddleline.config.branches import BASE, INT8_SUFFIX
from paddleline.config.plan import Plan
from paddleline.console import warn
from paddleline.errors import UserError
from paddleline.search.goal import ReportParams
from paddleline.search.params import BaseSearchParams

HEADROOM = 0.92  # of a latency limit: the bundle is timed again later, and machines drift
STEP = 1.5  # how much faster a finalist that is no rival is than all before it
STAND_IN = 0.7  # of a latency limit. That leaves room for drift, so there it need only be faster.
# Distillation is skipped unless the teacher's linear probe makes 20% fewer errors than a student's.
MOST_TEACHER_ERRORS = 0.8


@dataclass(frozen=True)
class Candidate:
    network: str
    size: int
    precision: str
    network_ms: float
    size_mb: float
    metric: float  # of a head on frozen features
    score: float  # the mean of that head's soft scores, which ranks more steadily
    epoch_minutes: float  # 0 for a frozen network
    around_ms: float = 0  # in decoding, and in finishing the answer

    @property
    def latency_ms(self) -> float:
        return self.network_ms + self.around_ms

    @property
    def is_frozen(self) -> bool:
        return not self.epoch_minutes

    @property
    def trained_as(self) -> tuple[str, int]:
        """Both precisions come from one training run."""
        return self.network, self.size


def choose(
    candidates: list[Candidate],
    params: BaseSearchParams,
    goal: ReportParams,
    epochs: int,
    teacher_metric: float | None = None,
    minutes: float | None = None,
) -> tuple[dict[str, Plan], dict[str, Any]]:
    """A plan for base and for each finalist, and an account of all candidates.

    `minutes` are for the training of them all.
    """
    _require_time_for_a_network(candidates, goal)
    limit, rule = _latency_limit(candidates, params, goal)
    epoch_limit = minutes and minutes / min(epochs, params.least_epochs or epochs)
    faults = {each: _faults(each, limit, goal, epoch_limit) for each in candidates}
    fitting = [each for each in candidates if not faults[each]]
    if not fitting:
        fitting = [
            min(candidates, key=lambda each: (len(faults[each]), sum(faults[each].values())))
        ]
        warn(f"No candidate fits the budget. The nearest {', '.join(faults[fitting[0]])}.")

    usual = _yardstick(candidates, params)
    brisk = [own for own in fitting if limit or not usual or own.network_ms <= usual.network_ms]
    chosen = {BASE: max(fitting, key=_merit)}
    for place, name in enumerate(params.finalists):
        taken = list(chosen.values())
        is_rival = place < params.rivals
        wanted = _rival(fitting, taken, params) if is_rival else _faster(brisk, taken, goal)
        chosen[name] = wanted or _fastest_left(fitting, candidates, taken)
    # Within a limit, a faster finalist may well be the one that ships.
    extras = [] if limit else params.finalists[params.rivals :]
    times = _shared_out(minutes or 0, chosen, extras, epochs)
    plans = {
        name: Plan(
            network=each.network,
            size=each.size,
            epochs=0 if each.is_frozen else epochs,
            minutes=round(times[name], 2) or None,
            taught=_gains_from(teacher_metric, each),
        )
        for name, each in chosen.items()
    }
    rows = [
        asdict(each) | {"latency_ms": each.latency_ms} | _outcome(each, chosen, faults[each])
        for each in sorted(candidates, key=_merit, reverse=True)
    ]
    return plans, {"rule": rule, "latency_limit_ms": limit, "candidates": rows}


def _shared_out(
    minutes: float, chosen: dict[str, Candidate], extras: list[str], epochs: int
) -> dict[str, float]:
    """All get the same number of epochs, except that the `extras` stop at the usual number."""
    costs = {name: each.epoch_minutes for name, each in chosen.items()}
    for_all = minutes / (sum(costs.values()) or 1)
    of_extras = {name: min(for_all, epochs) * costs.pop(name) for name in extras}
    for_others = (minutes - sum(of_extras.values())) / (sum(costs.values()) or 1)
    return of_extras | {name: for_others * cost for name, cost in costs.items()}


def _merit(candidate: Candidate) -> tuple[float, float]:
    return candidate.score, -candidate.latency_ms


def _gains_from(teacher_metric: float | None, student: Candidate) -> bool:
    """Far from ImageNet, a large network's frozen features may be no better than a small one's."""
    if teacher_metric is None:
        return False
    return 1 - teacher_metric <= MOST_TEACHER_ERRORS * (1 - student.metric)


def _latency_limit(
    candidates: list[Candidate], params: BaseSearchParams, goal: ReportParams
) -> tuple[float | None, str]:
    if goal.max_latency_ms:
        limit = HEADROOM * goal.max_latency_ms
        return limit, f"To stay within {goal.max_latency_ms:g} ms, they may take {limit:.2f} ms."
    yardstick, usual = params.yardstick, _yardstick(candidates, params)
    if goal.max_size_mb or goal.min_accuracy or not (params.speedup and yardstick and usual):
        return None, "There is no limit on latency."
    limit = HEADROOM * usual.network_ms / params.speedup
    return limit, (
        f"search.speedup asks them to be {params.speedup:g} times as fast as "
        f"{yardstick.title}: their networks may take {limit:.2f} ms."
    )


def _yardstick(candidates: list[Candidate], params: BaseSearchParams) -> Candidate | None:
    usual = params.yardstick
    if not usual:
        return None
    own = (each for each in candidates if (each.network, each.precision) == (usual.network, "fp32"))
    return next((each for each in own if usual.size in (None, each.size)), None)


def _require_time_for_a_network(candidates: list[Candidate], goal: ReportParams) -> None:
    least = min(each.around_ms for each in candidates)
    if goal.max_latency_ms and least >= goal.max_latency_ms:
        raise UserError(
            f"Without any network, an answer for val's own files takes {least:.1f} ms, which is "
            f"past report.max_latency_ms ({goal.max_latency_ms:g}). Raise that, or use smaller "
            "files. If the limit is not meant to cover decoding, set report.latency_of to array."
        )


def _faults(
    candidate: Candidate, most_ms: float | None, goal: ReportParams, epoch_minutes: float | None
) -> dict[str, float]:
    """Each limit that it breaks, and by what factor. Without a budget, networks are compared."""
    latency = candidate.latency_ms if goal.max_latency_ms else candidate.network_ms
    limits = {
        "is too slow": (latency, most_ms),
        "is too large": (candidate.size_mb, goal.max_size_mb),
        "takes too long to train": (candidate.epoch_minutes, epoch_minutes),
    }
    return {fault: cost / most for fault, (cost, most) in limits.items() if most and cost > most}


def _rival(
    fitting: list[Candidate], taken: list[Candidate], params: BaseSearchParams
) -> Candidate | None:
    """Networks gain unequally from fine-tuning, which frozen features cannot show."""
    others = [each for each in fitting if each.network not in {own.network for own in taken}]
    tunable = [each for each in others if not each.is_frozen]
    families = {params.family_of(own.network) for own in taken}
    unrelated = [each for each in tunable if params.family_of(each.network) not in families]
    return max(unrelated or tunable or others, key=_merit, default=None)


def _faster(
    fitting: list[Candidate], taken: list[Candidate], goal: ReportParams
) -> Candidate | None:
    """A further point of the front, which also stands in if the others turn out over the budget."""
    fastest, around = min((each.latency_ms, each.around_ms) for each in taken)
    most = max(around + (fastest - around) / STEP, STAND_IN * (goal.max_latency_ms or 0))
    faster = [each for each in _untrained(fitting, taken) if each.latency_ms < min(most, fastest)]
    enough = [each for each in faster if goal.min_accuracy and each.metric >= goal.min_accuracy]
    if enough and goal.goal == "fastest":
        return min(enough, key=lambda each: each.latency_ms)
    return max(faster, key=_merit, default=None)


def _fastest_left(
    fitting: list[Candidate], everyone: list[Candidate], taken: list[Candidate]
) -> Candidate:
    left = _untrained(fitting, taken) or _untrained(everyone, taken) or everyone
    return min(left, key=lambda each: each.latency_ms)


def _untrained(candidates: list[Candidate], taken: list[Candidate]) -> list[Candidate]:
    trained = {each.trained_as for each in taken}
    return [each for each in candidates if each.trained_as not in trained]


def _outcome(
    candidate: Candidate, chosen: dict[str, Candidate], faults: dict[str, float]
) -> dict[str, Any]:
    for name, finalist in chosen.items():
        if finalist.trained_as == candidate.trained_as:
            variant = name + INT8_SUFFIX * (candidate.precision == "int8")
            return {
                "variant": variant if finalist == candidate else None,
                "became": variant,
                "outcome": f"became {variant}",
            }
    if faults:
        return {"variant": None, "outcome": ", ".join(faults)}
    ahead = [name for name, finalist in chosen.items() if finalist.score >= candidate.score]
    nearest = min(ahead, key=lambda name: chosen[name].score)
    behind = 100 * (chosen[nearest].score - candidate.score)
    return {"variant": None, "outcome": f"scores {behind:.1f} points below {nearest}"}
