"""Times models in turns, so that a machine whose speed drifts slows all of them alike."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from threading import get_native_id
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


def steady_latencies(times: np.ndarray) -> np.ndarray:
    """Each model's usual milliseconds, from few rounds on a machine that others use too.

    Neighbours only ever slow a run, and in bursts, so a median of few runs jumps between two
    speeds. The models' quickest runs say how they compare, and all runs how slow the machine is.
    """
    quickest = times.min((1, 2))
    usual: np.ndarray = quickest * np.median(times / quickest[:, None, None])
    return usual


def latency_figures(baseline: np.ndarray, times: np.ndarray) -> dict[str, Any]:
    """Summarize a model's times and its speed-up over the baseline, with 95% intervals."""
    ratios = _ratios(baseline, times)
    p50, p90, p99 = np.percentile(times, (50, 90, 99)).tolist()
    latency_low, latency_high = _median_interval(times)
    speedup_low, speedup_high = _median_interval(ratios)
    return {
        "latency_ms": p50,
        "latency_low_ms": latency_low,
        "latency_high_ms": latency_high,
        "p90_ms": p90,
        "p99_ms": p99,
        "runs": times.size,
        "speedup": speedup(baseline, times),
        "speedup_low": speedup_low,
        "speedup_high": speedup_high,
    }


def milliseconds(call: Callable[[], object]) -> float:
    """Without the time for which other processes kept this thread from a core."""
    started, waited = perf_counter(), _seconds_waited()
    call()
    waited = _seconds_waited() - waited
    return (perf_counter() - started - waited) * 1000


def _seconds_waited() -> float:
    statistics = _scheduler_statistics(get_native_id())
    return int(os.pread(statistics, 64, 0).split()[1]) / 1e9 if statistics else 0


@cache
def _scheduler_statistics(thread: int) -> int | None:
    """Only Linux has the file. It stays open, so that reading it takes a few microseconds."""
    file = f"/proc/self/task/{thread}/schedstat"
    return os.open(file, os.O_RDONLY) if os.path.exists(file) else None


def _ratios(baseline: np.ndarray, times: np.ndarray) -> np.ndarray:
    ratios: np.ndarray = np.median(baseline, 1) / np.median(times, 1)
    return ratios


def _median_interval(by_round: np.ndarray) -> tuple[float, float]:
    """Bootstrap the median from whole rounds, because runs within one are not independent."""
    random = np.random.default_rng(0)  # by hand, since a deployment has no SciPy
    medians = [np.median(random.choice(by_round, len(by_round))) for _ in range(RESAMPLES)]
    low, high = np.percentile(medians, (2.5, 97.5)).tolist()
    return low, high


@contextmanager
def sharing_cores(processes: Collection[int], count: int) -> Iterator[None]:
    """Confine these processes, and this one, to `count` cores. Outside Linux, do nothing.

    A core that has just been idle is slow for some tens of milliseconds. With each turn waking
    another one, models measured 20% to 45% slower than they run in a loop.
    """
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    allowed = os.sched_getaffinity(0)
    everyone = [os.getpid(), *processes]
    _confine(everyone, sorted(allowed)[-count:])
    try:
        yield
    finally:
        _confine(everyone, allowed)


def _confine(processes: list[int], cores: Collection[int]) -> None:
    for process in processes:
        for thread in Path(f"/proc/{process}").glob("task/*"):
            with suppress(ProcessLookupError):  # it has just ended
                os.sched_setaffinity(int(thread.name), cores)
