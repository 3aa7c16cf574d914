"""Fights in hockey

One run of `init` and `snakemake --cores 8` with no settings, scored on the 199 test clips. The last
row is the usual TSM, untrained. All are timed in turns in ONNX Runtime, on one thread.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.bench import Row, emptied, timed
from benchmarks.whole_runs import variants
from paddleline.measure.latency import speedup
from paddleline.models.export import export_model
from paddleline.tasks.video import TASK
from paddleline.tasks.video.data.info import CacheInfo
from paddleline.tasks.video.data.params import Preprocessing
from paddleline.tasks.video.model.params import TrainParams
from paddleline.tasks.video.model.part import starting_model

FORMATS = {"Top-1": "{:.1%}", "ms": "{:.1f}", "Processor minutes": "{:.0f}", "Speed": "{:.1f}x"}


def usual_tsm() -> Row:
    rules = Preprocessing(size=224, frames=8)
    data = CacheInfo(task=TASK, classes=list("ab"), preprocessing=rules)
    model = starting_model(TrainParams(model="tsm-ResNet18"), data)
    network = f"{model.info.architecture}, {rules.size_in_words()}"
    return {"Model": "the usual", "Network": network, "file": export_model(model, emptied("tsm"))}


def measure() -> Iterator[Row]:
    rows = [*variants("hockey", {}, {"Top-1": "top1"}), usual_tsm()]
    times = timed([row.pop("file") for row in rows])
    for row, own in zip(rows, times, strict=True):
        gain = speedup(times[-1], own)
        yield row | {"ms": np.median(times[-1]) / gain, "Speed": gain}
