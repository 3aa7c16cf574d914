"""The light install

A new environment with `paddleline` and no extras, compiled as pip would. The time is that of the
command `paddleline predict` for one photo with bccd's `base-int8`: the median of five.
"""

import sys
from collections.abc import Iterator
from statistics import median

from benchmarks.bench import ROOT, Row, dataset, emptied, seconds_of
from benchmarks.whole_runs import whole_run

FORMATS = {"MB": "{:.0f}", "First answer, s": "{:.2f}"}


def measure() -> Iterator[Row]:
    folder = emptied("light")
    seconds_of("uv", "venv", "--python", sys.executable, folder)
    seconds_of("uv", "pip", "install", "--compile-bytecode", "--python", folder, ROOT, cwd=folder)
    size = sum(file.lstat().st_size for file in folder.rglob("*"))
    bundle = whole_run("bccd") / "export/base-int8"
    photo = min(dataset("bccd").rglob("*.jpg"))
    times = [seconds_of(folder / "bin/paddleline", "predict", bundle, photo) for _ in range(5)]
    yield {"Install": "paddleline", "MB": size / 1e6, "First answer, s": median(times)}
