"""Against torchvision's Mask R-CNN

Ours is `init --minutes 12` and `snakemake --cores 8`, held to one core. The peer then trains as the
one above does, with our backbone, its weights and our long side. It is timed in PyTorch, and ours
in ONNX Runtime, on one thread. Each row is one run, scored on 29 test images drawn from pennfudan.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.bench import Row, timed
from benchmarks.masks import DATA, scripted
from benchmarks.whole_runs import variants, whole_run
from paddleline.deploy.bundle import open_bundle

FIGURES = {"Mask mAP": "mask_map", "Mask mAP50": "mask_map50"}
FORMATS = {**dict.fromkeys(FIGURES, "{:.1%}"), "ms": "{:.1f}", "Processor minutes": "{:.0f}"}


def measure() -> Iterator[Row]:
    info = open_bundle(whole_run("pennfudan", DATA["pennfudan"]) / "export/base").model
    like_ours = info.architecture.partition("-")[2], max(info.preprocessing.shape)
    rcnn = scripted("pennfudan", "torchvision's Mask R-CNN", "torchvision_mask_rcnn.py", *like_ours)
    rows = list(variants("pennfudan", DATA["pennfudan"], FIGURES))
    for row, times in zip(rows, timed([row.pop("file") for row in rows]), strict=True):
        yield row | {"ms": float(np.median(times))}
    yield rcnn
