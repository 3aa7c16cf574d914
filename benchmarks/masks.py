"""Against other libraries' models for masks

Ours is `init` and `snakemake --cores 8`, held to one core; on pennfudan, with `--minutes 12`. A
peer then trains on our train split for as many minutes of the processor as our whole run took, on
one thread, with AdamW and a cosine schedule. All start from timm's ImageNet weights. DeepLabV3+ has
our crops' size, and cross-entropy with Dice. Mask R-CNN has our backbone and long side, and is
timed in PyTorch. The others are timed in turns in ONNX Runtime. All use one thread. Each row is one
run, scored on camvid's 117 test images at their own size, or on the 29 drawn from pennfudan.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.bench import RUNS, Row, dataset, json_of, peer, timed
from benchmarks.whole_runs import variants, whole_run
from paddleline.config.stored import read_json, write_json
from paddleline.deploy.bundle import open_bundle

FIGURES = {"mIoU": "miou", "Mask mAP": "mask_map", "Mask mAP50": "mask_map50"}
FORMATS = {**dict.fromkeys(FIGURES, "{:.1%}"), "ms": "{:.1f}", "Processor minutes": "{:.0f}"}
DATA = {"camvid": {}, "pennfudan": {"search.minutes": 12}}


def scripted(data: str, title: str, script: str, *arguments: object) -> Row:
    ours = whole_run(data, DATA[data])
    time = read_json(ours / "time.json")
    record = RUNS / f"{data}-{Path(script).stem}.json"
    if not record.exists():
        given = dataset(data), ours / "prepare/manifest.jsonl", *time.values(), *arguments
        write_json(record, json_of(*peer(script, *given), OMP_NUM_THREADS="1"))
    figures = {key: value for key, value in read_json(record).items() if key in FORMATS}
    return {"Data": data, "Model": title, **figures, **time}


def measure() -> Iterator[Row]:
    file = RUNS / "camvid-deeplab.onnx"
    deeplab = scripted("camvid", "smp's DeepLabV3+, ResNet18", "smp_script.py", file)
    info = open_bundle(whole_run("pennfudan", DATA["pennfudan"]) / "export/base").model
    like_ours = info.architecture.partition("-")[2], max(info.preprocessing.shape)
    rcnn = scripted("pennfudan", "torchvision's Mask R-CNN", "torchvision_mask_rcnn.py", *like_ours)
    ours = {data: list(variants(data, settings, FIGURES)) for data, settings in DATA.items()}
    rows = [*ours["camvid"], deeplab | {"file": file}, *ours["pennfudan"]]
    for row, times in zip(rows, timed([row.pop("file") for row in rows]), strict=True):
        yield row | {"ms": float(np.median(times))}
    yield rcnn
