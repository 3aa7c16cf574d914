"""Preparing large data sets

Time and memory of the prepare and preprocess stages, without an engine. The made-up images are
distinct 32 px JPEGs in ten class folders. Memory is the peak of the proportional set size, summed
over a stage and its workers.
"""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from time import perf_counter, sleep

import cv2
import numpy as np
import psutil

from benchmarks.bench import Row, dataset, emptied, workspace
from paddleline.workspace.documents import read_document

FORMATS = {"prepare, s": "{:.1f}", "preprocess, s": "{:.1f}", "Memory, GB": "{:.2f}"}
CLASSES = 10
COUNTS = (60_000, 600_000)


def write_images(folder: Path, count: int) -> None:
    random = np.random.default_rng(0)
    for label in range(CLASSES):
        (folder / str(label)).mkdir(parents=True)
    for i in range(count):
        image = cv2.resize(random.integers(256, size=(6, 6, 3), dtype=np.uint8), (32, 32))
        cv2.imwrite(str(folder / str(i % CLASSES) / f"{i}.jpg"), image)


def run_stage(folder: Path, name: str) -> tuple[float, float]:
    """Seconds and gigabytes."""
    subprocess.run([sys.executable, "-m", "stages.code"], cwd=folder, check=True)
    _, *arguments = read_document(folder / "dvc.yaml")["stages"][name]["cmd"].split()
    started = perf_counter()
    peak = 0
    stage = psutil.Popen([sys.executable, *arguments], cwd=folder, stderr=subprocess.DEVNULL)
    while stage.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [stage, *stage.children(recursive=True)]
            peak = max(peak, sum(process.memory_full_info().pss for process in family))
        sleep(0.25)
    assert stage.returncode == 0, f"{name} failed"
    return perf_counter() - started, peak / 1e9


def row(title: str, images: Path) -> Row:
    folder = workspace("scale", images, "default", {"preprocess.size": 32}).folder
    costs = {f"{name}, s": run_stage(folder, name) for name in ("prepare", "preprocess")}
    seconds = {heading: cost[0] for heading, cost in costs.items()}
    return {"Images": title, **seconds, "Memory, GB": max(cost[1] for cost in costs.values())}


def measure() -> Iterator[Row]:
    yield row("cifar10's 60,000", dataset("cifar10"))
    for count in COUNTS:
        images = emptied("made-up")
        write_images(images, count)
        yield row(f"{count:,} made up", images)
    shutil.rmtree(images)
