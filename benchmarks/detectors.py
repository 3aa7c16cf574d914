"""The families of detectors

Each learns bccd for 8 epochs at 192x256 px, on MobileNetV3-large with its own default widths. That
is a fifteenth of the default work, so the table shows how fast each learns, not how far it can go.
Scores are of the exported bundle on the 72 test images, from one seed. Latency is on one thread,
timed in turns.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.bench import RUNS, Row, dataset, timed, workspace
from paddleline.config.stored import read_json
from paddleline.tasks.detection.model.params import FAMILIES

FORMATS = {"mAP50": "{:.1%}", "mAP": "{:.1%}", "ms": "{:.1f}", "MB": "{:.1f}"}
SETTINGS = {"train.epochs": 8, "train.evaluate_every": 8, "preprocess.size": [192, 256]}


def trained(family: str) -> Path:
    kept = RUNS / f"family-{family}"
    if not kept.exists():
        work = workspace("families", dataset("bccd"), "finetune", SETTINGS, reuse=True)
        work.set({"train.model": family}).run("evaluate@base")
        kept.mkdir(parents=True)
        for file in ("evaluate/base.json", "export/base/model.onnx"):
            shutil.copy(work.folder / "results" / file, kept)
    return kept


def measure() -> Iterator[Row]:
    folders = list(map(trained, FAMILIES))
    times = timed([folder / "model.onnx" for folder in folders])
    for family, folder, own in zip(FAMILIES, folders, times, strict=True):
        figures = read_json(folder / "base.json")["test"]
        yield {
            "Family": family,
            "mAP50": figures["box_map50"],
            "mAP": figures["box_map"],
            "ms": float(np.median(own)),
            "MB": (folder / "model.onnx").stat().st_size / 1e6,
        }
