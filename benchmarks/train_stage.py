"""The train stage against bare steps

ResNet18 on flowers at 160 px, batch 32. The stage's rate is over its second and third epochs, with
the loader and random resized crops; the bare rate is that of `paddleline speed`, before and after.
"""

import subprocess
from collections.abc import Iterator
from statistics import mean
from time import perf_counter

from benchmarks.bench import ENGINES, Row, dataset, workspace
from benchmarks.training_speed import our_speed

FORMATS = {"Stage, images/s": "{:.0f}", "Bare, images/s": "{:.0f}", "Kept": "{:.0%}"}
MODEL = "ResNet18"
SIZE = 160
BATCH = 32
SETTINGS = {
    "train.epochs": 4,
    "train.evaluate_every": 4,
    "train.solve_head": 0,
    "train.freeze": [],
    "train.start_size": 1,
}


def measure() -> Iterator[Row]:
    work = workspace("timed", dataset("flowers"), "finetune", SETTINGS)
    work.run("preprocess")
    images = work.read("prepare/audit.json")["splits"]["train"] // BATCH * BATCH
    before = our_speed(MODEL, SIZE, BATCH)
    command = *ENGINES["dvc"], "train"
    with subprocess.Popen(command, cwd=work.folder, stderr=subprocess.PIPE) as stage:
        ends = [perf_counter() for line in stage.stderr or () if line.startswith(b"epoch ")]
    rate = 2 * images / (ends[2] - ends[0])
    bare = mean(run["images_per_second"] for run in (before, our_speed(MODEL, SIZE, BATCH)))
    yield {"Model": MODEL, "Stage, images/s": rate, "Bare, images/s": bare, "Kept": rate / bare}
