"""Against smp's DeepLabV3+

Ours is `init` and `snakemake --cores 8` for 41 epochs, the default, held to one core. The peer then
trains on our train split for as many minutes of the processor as our whole run took, on one thread
and in float32, with AdamW, a cosine schedule, our crops' size, and cross-entropy with Dice. Both
start from timm's ImageNet weights, and are timed in turns in ONNX Runtime on one thread. Each row
is one run, scored on camvid's 117 test images at their own size.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.bench import RUNS, Row, timed
from benchmarks.masks import DATA, scripted
from benchmarks.whole_runs import variants
from paddleline.measure.latency import speedup

FORMATS = {"mIoU": "{:.1%}", "ms": "{:.1f}", "Processor minutes": "{:.0f}", "Speed": "{:.1f}x"}


def measure() -> Iterator[Row]:
    file = RUNS / "camvid-deeplab.onnx"
    deeplab = scripted("camvid", "smp's DeepLabV3+, ResNet18", "smp_script.py", file)
    rows = [*variants("camvid", DATA["camvid"], {"mIoU": "miou"}), deeplab | {"file": file}]
    times = timed([row.pop("file") for row in rows])
    for row, own in zip(rows, times, strict=True):
        gain = speedup(times[-1], own)
        yield row | {"ms": np.median(times[-1]) / gain, "Speed": gain}
