"""Time a bundle at batch 1, in turns with base, in every runtime that is present."""

from functools import partial
from pathlib import Path

import numpy as np

from paddleline.config.benchmark import BenchmarkParams
from paddleline.console import warn
from paddleline.data.cache import open_originals
from paddleline.deploy.bundle import open_bundle
from paddleline.deploy.predictor import Predictor
from paddleline.deploy.runtime import RUNTIME, RUNTIME_VERSION
from paddleline.deploy.runtimes import present_runtimes
from paddleline.measure.latency import hardware, speedup, time_in_turns
from paddleline.stored import write_json
from paddleline.threads import available_cpus

IMAGES = 8


def run(params: BenchmarkParams, bundle: Path, base: Path, originals: Path, out: Path) -> None:
    threads = min(params.threads, available_cpus())
    predictors = {(path, RUNTIME): Predictor(path, threads) for path in (base, bundle)}
    names = present_runtimes(open_bundle(bundle)) if params.runtimes is None else params.runtimes
    for name in (name for name in names if name != RUNTIME):
        try:
            predictors[bundle, name] = Predictor(bundle, threads, name)
        except Exception as error:  # a second runtime's trouble must not cost the report
            warn(f"{name} is not timed: {error}")
    val = open_originals(originals)["val"]
    files = [val.file(row) for row in range(min(IMAGES, len(val)))]
    runs = [[partial(p.runtime, p.view(file)[None]) for file in files] for p in predictors.values()]
    times = dict(zip(predictors, time_in_turns(runs, params.seconds), strict=True))
    by_runtime = {
        name: {
            "latency_ms": float(np.median(times[bundle, name])),
            "speedup": speedup(times[base, RUNTIME], times[bundle, name]),
        }
        for path, name in predictors
        if path == bundle
    }
    result = {
        **by_runtime[RUNTIME],
        "base_latency_ms": float(np.median(times[base, RUNTIME])),
        "runtime": RUNTIME,
        "runtime_version": RUNTIME_VERSION,
        "runtimes": by_runtime,
        "threads": threads,
        "hardware": hardware(),
    }
    write_json(out, result)
