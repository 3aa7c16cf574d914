"""Time a bundle at batch 1, in turns with base, in every runtime that is present."""

from functools import partial
from pathlib import Path

import numpy as np

from paddleline.config.benchmark import BenchmarkParams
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
    present = present_runtimes(open_bundle(bundle))
    names = [n for n in present if n == RUNTIME or params.runtimes is None or n in params.runtimes]
    keys = list(dict.fromkeys([(base, RUNTIME), *((bundle, name) for name in names)]))
    predictors = [Predictor(path, threads, name) for path, name in keys]
    val = open_originals(originals)["val"]
    files = [val.file(row) for row in range(min(IMAGES, len(val)))]
    runs = [[partial(p.runtime, p.view(file)[None]) for file in files] for p in predictors]
    times = dict(zip(keys, time_in_turns(runs, params.seconds), strict=True))
    by_runtime = {
        name: {
            "latency_ms": float(np.median(times[bundle, name])),
            "speedup": speedup(times[base, RUNTIME], times[bundle, name]),
        }
        for name in names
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
