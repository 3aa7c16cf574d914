"""Time and memory of prepare and preprocess as a data set grows.

    uv run python benchmarks/data_scale.py 60000 600000

The images are distinct 32 px JPEGs in ten class folders. Memory is the peak of the proportional
set size, summed over a stage and its workers.
"""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import cv2
import numpy as np
import psutil

from paddleline.config.params import read_document
from paddleline.workspace.create import create_workspace

CLASSES = 10


def write_images(folder: Path, count: int) -> None:
    random = np.random.default_rng(0)
    for label in range(CLASSES):
        (folder / str(label)).mkdir(parents=True)
    for i in range(count):
        image = cv2.resize(random.integers(256, size=(6, 6, 3), dtype=np.uint8), (32, 32))
        cv2.imwrite(str(folder / str(i % CLASSES) / f"{i}.jpg"), image)


def run_stage(workspace: Path, name: str) -> tuple[float, float]:
    """Seconds and gigabytes."""
    _, *arguments = read_document(workspace / "dvc.yaml")["stages"][name]["cmd"].split()
    started, peak = perf_counter(), 0
    stage = psutil.Popen([sys.executable, *arguments], cwd=workspace, stderr=subprocess.DEVNULL)
    while stage.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [stage, *stage.children(recursive=True)]
            peak = max(peak, sum(process.memory_full_info().pss for process in family))
        sleep(0.25)
    assert stage.returncode == 0, f"{name} failed"
    return perf_counter() - started, peak / 1e9


def main(counts: list[int]) -> None:
    for count in counts:
        with TemporaryDirectory() as scratch:
            images, workspace = Path(scratch, "images"), Path(scratch, "workspace")
            write_images(images, count)
            create_workspace(workspace, str(images), {"preprocess.size": 32})
            for name in ("prepare", "preprocess"):
                seconds, gigabytes = run_stage(workspace, name)
                print(f"{count:>9,} images, {name}: {seconds:.1f} s, {gigabytes:.2f} GB")


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]])
