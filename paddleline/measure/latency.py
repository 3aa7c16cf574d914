"""Times models in turns, so that a machine whose speed drifts slows all of them alike."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import numpy as np

MIN_ROUNDS = 10
RUNS_PER_TURN = 4  # the first refills the processor's caches, and is not counted
RESAMPLES = 400

Turn = Callable[[int], Sequence[float]]  # from the round's number to its runs' milliseconds


def take_turn(call: Callable[[], object]) -> list[float]:
    return [milliseconds(call) for _ in range(RUNS_PER_TURN)][1:]


def time_in_turns(turns: Sequence[Turn], seconds: float) -> np.ndarray:
    """Milliseconds, indexed by model, round and run."""
    rounds: list[list[Sequence[float]]] = []
    deadline = perf_counter() + seconds
    while len(rounds) <= MIN_ROUNDS or perf_counter() < deadline:
        rounds.append([turn(len(rounds)) for turn in turns])
    return np.array(rounds)[1:].swapaxes(0, 1)  # the first round is the warm-up


def speedup(baseline: np.ndarray, times: np.ndarray) -> float:
    """The median over rounds of the ratio within a round."""
    return float(np.median(_ratios(baseline, times)))


def latency_figures(baseline: np.ndarray, times: np.ndarray) -> dict[str, Any]:
    """With 95% intervals, from resampling whole rounds: runs within one are not independent."""
    ratios, (p50, p90, p99) = _ratios(baseline, times), np.percentile(times, (50, 90, 99)).tolist()
    random, draws = np.random.default_rng(0), []
    for _ in range(RESAMPLES):
        rounds = random.integers(len(times), size=len(times))
        draws.append((np.median(times[rounds]), np.median(ratios[rounds])))
    low, high = np.percentile(draws, (2.5, 97.5), axis=0).tolist()
    return {
        "latency_ms": p50,
        "latency_low_ms": low[0],
        "latency_high_ms": high[0],
        "p90_ms": p90,
        "p99_ms": p99,
        "runs": times.size,
        "speedup": speedup(baseline, times),
        "speedup_low": low[1],
        "speedup_high": high[1],
    }


def milliseconds(call: Callable[[], object]) -> float:
    started = perf_counter()
    call()
    return (perf_counter() - started) * 1000


def _ratios(baseline: np.ndarray, times: np.ndarray) -> np.ndarray:
    ratios: np.ndarray = np.median(baseline, 1) / np.median(times, 1)
    return ratios
