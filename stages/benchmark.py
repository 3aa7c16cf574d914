"""Time a bundle at batch 1, in turns with base."""

from functools import partial
from pathlib import Path

import numpy as np

from paddleline.config.benchmark import BenchmarkParams
from paddleline.data.cache import open_originals
from paddleline.deploy.predictor import Predictor
from paddleline.deploy.runtime import RUNTIME, RUNTIME_VERSION
from paddleline.measure.latency import hardware, speedup, time_in_turns
from paddleline.stored import write_json
from paddleline.threads import available_cpus

IMAGES = 8


def run(params: BenchmarkParams, bundle: Path, base: Path, originals: Path, out: Path) -> None:
    threads = min(params.threads, available_cpus())
    predictors = [Predictor(path, threads) for path in dict.fromkeys([base, bundle])]
    val = open_originals(originals)["val"]
    files = [val.file(row) for row in range(min(IMAGES, len(val)))]
    runs = [[partial(p.runtime, p.view(file)[None]) for file in files] for p in predictors]
    times = time_in_turns(runs, params.seconds)
    result = {
        "latency_ms": float(np.median(times[-1])),
        "base_latency_ms": float(np.median(times[0])),
        "speedup": speedup(times[0], times[-1]),
        "runtime": RUNTIME,
        "runtime_version": RUNTIME_VERSION,
        "threads": threads,
        "hardware": hardware(),
    }
    write_json(out, result)
