"""All that is measured of a bundle's speed, in each runtime."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from paddleline.console import warn
from paddleline.deploy.bundle import open_bundle
from paddleline.deploy.runtimes import RUNTIMES, present_runtimes
from paddleline.measure.affinity import sharing_cores
from paddleline.measure.hardware import hardware
from paddleline.measure.latency import latency_figures, time_in_turns
from paddleline.measure.params import BenchmarkParams
from paddleline.measure.timed_variant import Contender
from paddleline.models.runtime import RUNTIME, RUNTIME_VERSION
from paddleline.threads import available_cpus


def measure_bundle(
    bundle: Path, base: Path, files: list[bytes], params: BenchmarkParams
) -> dict[str, Any]:
    """Speed-ups are over `base` in the default runtime, timed in turns with it."""
    threads = min(params.threads, available_cpus())
    others = present_runtimes(open_bundle(bundle)) if params.runtimes is None else params.runtimes
    with ExitStack() as stack:
        contenders = {
            key: stack.enter_context(Contender(*key, threads, files))
            for key in dict.fromkeys([(base, RUNTIME), *((bundle, n) for n in (RUNTIME, *others))])
        }
        machine = stack.enter_context(ThreadPoolExecutor()).submit(hardware)  # takes a second
        wait([machine])
        wait(contender.started for contender in contenders.values())
        load_times = _load(contenders)
        turns = [partial(contenders[key].ask, "turn") for key in load_times]
        with sharing_cores([contenders[key].started.result() for key in load_times], threads):
            times = dict(zip(load_times, time_in_turns(turns, params.seconds), strict=True))
        names = [name for path, name in load_times if path == bundle]
        by_runtime = {
            name: {
                **latency_figures(times[base, RUNTIME], times[bundle, name]),
                "load_ms": load_times[bundle, name],
                "size_bytes": sum((bundle / file).stat().st_size for file in RUNTIMES[name].files),
                **_further_figures(contenders[bundle, name], params, params.seconds / len(names)),
            }
            for name in names
        }
    return {
        **{key: by_runtime[RUNTIME][key] for key in ("latency_ms", "speedup")},
        "base_latency_ms": float(np.median(times[base, RUNTIME])),
        "runtime": RUNTIME,
        "runtime_version": RUNTIME_VERSION,
        "runtimes": by_runtime,
        "threads": threads,
        "hardware": machine.result(),
    }


def _load(contenders: dict[tuple[Path, str], Contender]) -> dict[tuple[Path, str], float]:
    times = {}
    for (bundle, name), contender in contenders.items():
        try:
            times[bundle, name] = contender.ask("load")
        except Exception as error:
            if name == RUNTIME:
                raise
            warn(f"{name} is not timed: {error}")  # its trouble must not cost the report
    return times


def _further_figures(
    contender: Contender, params: BenchmarkParams, seconds: float
) -> dict[str, Any]:
    figures = {
        "end_to_end_ms": contender.ask("end_to_end"),
        "peak_memory_bytes": contender.ask("peak_memory"),  # so far, it has seen single images
        "throughput": [],
    }
    wanted = params.thread_counts or (params.threads, available_cpus())
    counts, sizes = sorted({min(count, available_cpus()) for count in wanted}), params.batch_sizes
    for threads in counts if sizes else ():
        rates = contender.ask("throughput", threads, sizes, seconds / len(counts) / len(sizes))
        figures["throughput"] += [
            {"threads": threads, "batch": size, "images_per_second": rate}
            for size, rate in zip(sizes, rates, strict=True)
        ]
    return figures
