"""All that is measured of a bundle's speed, in each runtime."""

from collections.abc import Mapping
from concurrent.futures import wait
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np

from paddleline.console import warn
from paddleline.deploy.bundle import open_bundle
from paddleline.deploy.runtimes import files_of, present_runtimes, usable_runtime
from paddleline.measure.hardware import hardware
from paddleline.measure.latency import latency_figures, sharing_cores, time_in_turns
from paddleline.measure.params import BenchmarkParams, LatencyOf
from paddleline.measure.timed_variant import TimedVariant, Times
from paddleline.models.runtime import RUNTIME, RUNTIME_VERSION
from paddleline.threads import available_cpus

KINDS: tuple[LatencyOf, ...] = get_args(LatencyOf)
_SPREAD = ("latency_low_ms", "latency_high_ms", "p90_ms", "p99_ms")


class _Key(NamedTuple):
    bundle: Path
    runtime: str


def measure_bundle(
    bundle: Path, base: Path, files: list[bytes], params: BenchmarkParams
) -> dict[str, Any]:
    """Time a bundle in each runtime. Speed-ups are over `base` in its own."""
    return measure_bundles([bundle], base, files, params)[0]


def measure_bundles(
    bundles: list[Path], base: Path, files: list[Any], params: BenchmarkParams
) -> list[dict[str, Any]]:
    """Like `measure_bundle`, with all of them taking turns."""
    threads = min(params.threads, available_cpus())
    usual = {bundle: usable_runtime(open_bundle(bundle)) for bundle in (base, *bundles)}
    baseline = _Key(base, usual[base])
    keys = [_Key(bundle, name) for bundle in bundles for name in _runtimes(bundle, params)]
    with ExitStack() as stack:
        variants = {}
        for key in dict.fromkeys([baseline, *keys]):  # without repeats: `base` may be among them
            variants[key] = stack.enter_context(TimedVariant(*key, threads, files))
        machine = hardware()  # takes a second, while the processes start
        wait(variant.started for variant in variants.values())
        load_times = _load(variants, set(map(_Key._make, usual.items())))
        memory = {key: variants[key].peak_memory() for key in load_times}  # of single answers
        times = _time({key: variants[key] for key in load_times}, threads, params.seconds)

        figures: dict[Path, dict[str, Any]] = {bundle: {} for bundle in bundles}
        own_keys = [key for key in load_times if key.bundle in figures]
        for key in own_keys:
            figures[key.bundle][key.runtime] = {
                "latencies": {kind: _figures(times[baseline], times[key], kind) for kind in KINDS},
                "load_ms": load_times[key],
                "size_bytes": _size_bytes(key),
                "peak_memory_bytes": memory[key],
                "throughput": _throughput(variants[key], params, params.seconds / len(own_keys)),
            }
    base_ms = {kind: float(np.median(times[baseline].of(kind))) for kind in KINDS}
    for runtimes in figures.values():
        for timing in runtimes.values():
            timing |= timing["latencies"]["network"]
            timing["end_to_end_ms"] = timing["latencies"]["file"]["latency_ms"]
    return [
        {
            "latency_ms": figures[bundle][usual[bundle]]["latency_ms"],
            "speedup": figures[bundle][usual[bundle]]["speedup"],
            "base_latency_ms": base_ms["network"],
            "base_latencies_ms": base_ms,
            "runtime": usual[bundle],
            "runtime_version": RUNTIME_VERSION if usual[bundle] == RUNTIME else version("openvino"),
            "runtimes": figures[bundle],
            "threads": threads,
            "hardware": machine,
        }
        for bundle in bundles
    ]


def with_one_latency(
    timing: dict[str, Any], base_ms: Mapping[str, float], kind: LatencyOf, threads: int
) -> dict[str, Any]:
    """One runtime's figures for this kind of latency, on the scale of base's over the speed-up."""
    latencies = timing["latencies"]
    scaled = {own: base_ms[own] / latencies[own]["speedup"] for own in latencies}
    figures, latency = latencies[kind], scaled[kind]
    drift = latency / figures["latency_ms"]
    spread = {key: figures[key] * drift for key in (*_SPREAD, "decoding_ms")}
    network = min(scaled["network"], latency)
    decoding = min(spread["decoding_ms"], latency - network)
    parts = {
        "decoding_ms": decoding,
        "network_ms": network,
        "rest_ms": latency - network - decoding,
    }
    throughput = []
    for cell in timing["throughput"]:
        rate = cell["images_per_second"] * latencies["network"]["latency_ms"] / scaled["network"]
        is_the_latency = (cell["batch"], cell["threads"]) == (1, threads)
        throughput.append(cell | {"images_per_second": 1000 / network if is_the_latency else rate})
    others = {key: value for key, value in timing.items() if key != "latencies"}
    whole = {"latency_ms": latency, "end_to_end_ms": scaled["file"], "throughput": throughput}
    return others | figures | spread | parts | whole


def _figures(baseline: Times, times: Times, kind: LatencyOf) -> dict[str, Any]:
    before = times.decoding if kind == "file" else times.resizing
    decoding = {"decoding_ms": 0 if kind == "network" else float(np.median(before))}
    return latency_figures(baseline.of(kind), times.of(kind)) | decoding


def _runtimes(bundle: Path, params: BenchmarkParams) -> list[str]:
    """Its own comes first."""
    opened = open_bundle(bundle)
    others = present_runtimes(opened) if params.runtimes is None else params.runtimes
    return [usable_runtime(opened), RUNTIME, *others]


def _load(variants: dict[_Key, TimedVariant], required: set[_Key]) -> dict[_Key, float]:
    """Return the load times. An optional runtime that fails is left out, with a warning."""
    times = {}
    for key, variant in variants.items():
        try:
            times[key] = variant.load()
        except Exception as error:
            if key in required:
                raise
            cause = str(error).strip().rpartition("\n")[2]  # OpenVINO's follows its own stack
            warn(f"{key.runtime} is not timed: {cause}")
    return times


def _time(variants: dict[_Key, TimedVariant], threads: int, seconds: float) -> dict[_Key, Times]:
    """Time the variants in turns, on the same cores."""
    processes = [variant.started.result() for variant in variants.values()]
    with sharing_cores(processes, threads):
        times = time_in_turns([variant.turn for variant in variants.values()], seconds)
    return dict(zip(variants, map(Times.of_turns, times), strict=True))


def _size_bytes(key: _Key) -> int:
    files = files_of(key.runtime, open_bundle(key.bundle))
    return sum((key.bundle / file).stat().st_size for file in files)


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
