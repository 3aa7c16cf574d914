"""Against smp's DeepLabV3+

Ours is `init` and `snakemake --cores 8` for 41 epochs, the default, held to one core. The peer then
trains on our train split for as many minutes of the processor as our whole run took, on one thread
and in float32, with AdamW, a cosine schedule, our crops' size, and cross-entropy with Dice. Both
start from timm's ImageNet weights, and are timed in turns in ONNX Runtime on one thread. Each row
is one run, scored on camvid's 117 test images at their own size.
"""

from collections.abc import Iterator

from benchmarks.bench import RUNS, Row
from benchmarks.masks import scripted
from benchmarks.whole_runs import COSTS, against_last, variants

FORMATS = {"mIoU": "{:.1%}", **COSTS}


def measure() -> Iterator[Row]:
    file = RUNS / "camvid-deeplab.onnx"
    deeplab = scripted("camvid", "smp's DeepLabV3+, ResNet18", "smp_script.py", file)
    return against_last([*variants("camvid", {"mIoU": "miou"}), deeplab | {"file": file}])
