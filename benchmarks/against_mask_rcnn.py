"""Against torchvision's Mask R-CNN

Ours is `init` and `snakemake --cores 8` with no settings, held to one core. The peer then trains as
the one above does, with our backbone, its weights and our long side. Both are timed in turns in
ONNX Runtime on one thread. The input is noise, so the peer finds next to nothing to draw masks for,
while ours always draws all of its own. Each row is one run, scored on 29 test images drawn from
pennfudan.
"""

from collections.abc import Iterator

from benchmarks.bench import RUNS, Row
from benchmarks.masks import scripted
from benchmarks.whole_runs import COSTS, against_last, variants, whole_run
from paddleline.deploy.bundle import open_bundle

FIGURES = {"Mask mAP": "mask_map", "Mask mAP50": "mask_map50"}
FORMATS = dict.fromkeys(FIGURES, "{:.1%}") | COSTS


def measure() -> Iterator[Row]:
    file = RUNS / "pennfudan-mask-rcnn.onnx"
    info = open_bundle(whole_run("pennfudan") / "export/base").model
    like_ours = info.architecture.partition("-")[2], max(info.preprocessing.shape)
    title = "torchvision's Mask R-CNN"
    rcnn = scripted("pennfudan", title, "torchvision_mask_rcnn.py", *like_ours, file)
    return against_last([*variants("pennfudan", FIGURES), rcnn | {"file": file}])
