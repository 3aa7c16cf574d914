"""Times models in turns, so that a machine whose speed drifts slows all of them alike."""

import platform
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import numpy as np
from cpuinfo import get_cpu_info

from paddleline.threads import available_cpus

MIN_ROUNDS = 10
RUNS_PER_TURN = 4  # the first refills the processor's caches, and is not counted
_FEATURES = ("avx2", "avx512f", "avx512_vnni", "avx512vnni", "avx_vnni", "amx_int8", "asimddp")


def time_in_turns(models: Sequence[Sequence[Callable[[], object]]], seconds: float) -> np.ndarray:
    """Milliseconds, indexed by model, round and run. A model is given as one call per input."""
    rounds: list[list[list[float]]] = []
    deadline = perf_counter() + seconds
    while len(rounds) <= MIN_ROUNDS or perf_counter() < deadline:
        calls = [model[len(rounds) % len(model)] for model in models]
        rounds.append([[_time(call) for _ in range(RUNS_PER_TURN)] for call in calls])
    return np.array(rounds)[1:, :, 1:].swapaxes(0, 1)  # the first round is the warm-up


def speedup(baseline: np.ndarray, times: np.ndarray) -> float:
    """The median over rounds of the ratio within a round."""
    return float(np.median(np.median(baseline, 1) / np.median(times, 1)))


def hardware() -> dict[str, Any]:
    cpu = get_cpu_info()
    return {
        "processor": cpu.get("brand_raw", platform.machine()),
        "features": [flag for flag in _FEATURES if flag in cpu.get("flags", ())],
        "cpus": available_cpus(),
    }


def _time(call: Callable[[], object]) -> float:
    started = perf_counter()
    call()
    return (perf_counter() - started) * 1000
