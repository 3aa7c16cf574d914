"""All that is measured of a bundle's speed, in each runtime."""

from concurrent.futures import wait
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paddleline.console import warn
from paddleline.deploy.bundle import open_bundle
from paddleline.deploy.runtimes import RUNTIMES, present_runtimes
from paddleline.measure.affinity import sharing_cores
from paddleline.measure.hardware import hardware
from paddleline.measure.latency import latency_figures, time_in_turns
from paddleline.measure.params import BenchmarkParams
from paddleline.measure.timed_variant import TimedVariant
from paddleline.models.runtime import RUNTIME, RUNTIME_VERSION
from paddleline.threads import available_cpus

_SPREAD = ("latency_low_ms", "latency_high_ms", "p90_ms", "p99_ms")


class _Key(NamedTuple):
    bundle: Path
    runtime: str


def measure_bundle(
    bundle: Path, base: Path, files: list[bytes], params: BenchmarkParams
) -> dict[str, Any]:
    """Time a bundle in each runtime. Speed-ups are over `base` in the default runtime."""
    return measure_bundles([bundle], base, files, params)[0]


def measure_bundles(
    bundles: list[Path], base: Path, files: list[Any], params: BenchmarkParams
) -> list[dict[str, Any]]:
    """Like `measure_bundle`, with all of them taking turns."""
    threads = min(params.threads, available_cpus())
    baseline = _Key(base, RUNTIME)
    keys = [_Key(bundle, name) for bundle in bundles for name in _runtimes(bundle, params)]
    with ExitStack() as stack:
        variants = {}
        for key in dict.fromkeys([baseline, *keys]):  # without repeats: `base` may be among them
            variants[key] = stack.enter_context(TimedVariant(*key, threads, files))
        machine = hardware()  # takes a second, while the processes start
        wait(variant.started for variant in variants.values())
        load_times = _load(variants)
        times = _time({key: variants[key] for key in load_times}, threads, params.seconds)

        figures: dict[Path, dict[str, Any]] = {bundle: {} for bundle in bundles}
        own_keys = [key for key in load_times if key.bundle in figures]
        for key in own_keys:
            figures[key.bundle][key.runtime] = {
                **latency_figures(times[baseline], times[key]),
                "load_ms": load_times[key],
                "size_bytes": _size_bytes(key),
                "end_to_end_ms": variants[key].end_to_end(),
                "peak_memory_bytes": variants[key].peak_memory(),  # before any large batch
                "throughput": _throughput(variants[key], params, params.seconds / len(own_keys)),
            }
    return [
        {
            "latency_ms": figures[bundle][RUNTIME]["latency_ms"],
            "speedup": figures[bundle][RUNTIME]["speedup"],
            "base_latency_ms": float(np.median(times[baseline])),
            "runtime": RUNTIME,
            "runtime_version": RUNTIME_VERSION,
            "runtimes": figures[bundle],
            "threads": threads,
            "hardware": machine,
        }
        for bundle in bundles
    ]


def with_one_latency(
    timing: dict[str, Any], base_latency_ms: float, threads: int
) -> dict[str, Any]:
    """One runtime's figures, on the scale of base's latency over the speed-up."""
    latency = base_latency_ms / timing["speedup"]
    drift = latency / timing["latency_ms"]
    throughput = []
    for cell in timing["throughput"]:
        is_the_latency = (cell["batch"], cell["threads"]) == (1, threads)
        rate = 1000 / latency if is_the_latency else cell["images_per_second"] / drift
        throughput.append(cell | {"images_per_second": rate})
    spread = {key: timing[key] * drift for key in _SPREAD}
    return timing | spread | {"latency_ms": latency, "throughput": throughput}


def _runtimes(bundle: Path, params: BenchmarkParams) -> list[str]:
    if params.runtimes is None:
        return [RUNTIME, *present_runtimes(open_bundle(bundle))]
    return [RUNTIME, *params.runtimes]


def _load(variants: dict[_Key, TimedVariant]) -> dict[_Key, float]:
    """Return the load times. An optional runtime that fails is left out, with a warning."""
    times = {}
    for key, variant in variants.items():
        try:
            times[key] = variant.load()
        except Exception as error:
            if key.runtime == RUNTIME:
                raise
            cause = str(error).strip().rpartition("\n")[2]  # OpenVINO's follows its own stack
            warn(f"{key.runtime} is not timed: {cause}")
    return times


def _time(
    variants: dict[_Key, TimedVariant], threads: int, seconds: float
) -> dict[_Key, np.ndarray]:
    """Time the variants in turns, on the same cores. Return milliseconds by round and run."""
    processes = [variant.started.result() for variant in variants.values()]
    with sharing_cores(processes, threads):
        times = time_in_turns([variant.turn for variant in variants.values()], seconds)
    return dict(zip(variants, times, strict=True))


def _size_bytes(key: _Key) -> int:
    return sum((key.bundle / file).stat().st_size for file in RUNTIMES[key.runtime].files)


def _throughput(
    variant: TimedVariant, params: BenchmarkParams, seconds: float
) -> list[dict[str, float]]:
    """Return a row for each thread count and batch size. They share `seconds` equally."""
    sizes = params.batch_sizes
    if not sizes:
        return []
    wanted = params.thread_counts or (params.threads, available_cpus())
    thread_counts = sorted({min(count, available_cpus()) for count in wanted})
    rows = []
    for threads in thread_counts:
        rates = variant.throughput(threads, sizes, seconds / len(thread_counts) / len(sizes))
        for size, rate in zip(sizes, rates, strict=True):
            rows.append({"threads": threads, "batch": size, "images_per_second": rate})
    return rows
