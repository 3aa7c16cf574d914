"""Whole runs for masks

`init --minutes` and `snakemake --cores 8`, from an ImageNet backbone, held to one core by
`taskset`: 20 minutes for camvid, 15 for pennfudan. Each is one run. camvid is scored on 117 test
images at their own size, over 11 classes, and pennfudan on the 29 that the pipeline draws as test.
The files are timed in turns in ONNX Runtime on one thread.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.bench import Row, timed
from benchmarks.whole_runs import variants

FIGURES = {"mIoU": "miou", "Mask mAP": "mask_map", "Mask mAP50": "mask_map50"}
FORMATS = {
    **dict.fromkeys(FIGURES, "{:.1%}"),
    "ms": "{:.1f}",
    "MB": "{:.1f}",
    "Processor minutes": "{:.0f}",
}
DATA = {"camvid": {"search.minutes": 20}, "pennfudan": {"search.minutes": 15}}


def measure() -> Iterator[Row]:
    rows = [row for data, settings in DATA.items() for row in variants(data, settings, FIGURES)]
    for row, times in zip(rows, timed([row["file"] for row in rows]), strict=True):
        size = row.pop("file").stat().st_size / 1e6
        yield row | {"ms": float(np.median(times)), "MB": size}
