"""Drift

The server's figure, whose threshold here is 0.4, for each task's default network after one epoch.
A data set's own test files are sent in the order of their names, so class by class, and the figure
is read after every 100. Then come 100 files of each other data set of that kind.

The distance and the threshold were chosen on these same files, so expect a little less. CamVid's
test split is of other drives than its val, one of them at dusk. WNUT17's tweets are so varied that
other texts do not stand out.
"""

from collections.abc import Iterator
from pathlib import Path
from random import Random

import paddleline
from benchmarks.bench import Row, dataset, workspace
from paddleline.data.cache import open_originals
from paddleline.deploy.drift import LEAST_THRESHOLD, WINDOW, DriftMonitor

FORMATS = dict.fromkeys(("Its own, highest", "Others, lowest", "Others, highest"), "{:.2f}")
LOSES = {
    "Its own, highest": lambda drift: drift > LEAST_THRESHOLD,
    "Others, lowest": lambda drift: drift <= LEAST_THRESHOLD,
}
KINDS = (("flowers", "caltech30", "aquarium", "bccd", "camvid"), ("banking77", "sst2", "wnut17"))
MOST_FILES = 1000


def briefly_trained(data: str) -> tuple[Path, list[bytes]]:
    """Its bundle, and its test files."""
    settings = {"train.epochs": 1} | (
        {"prepare.splits.test_share": 0.15} if data == "flowers" else {}
    )
    work = workspace(f"drift-{data}", dataset(data), "finetune", settings, reuse=True)
    work.run("export@base")
    bundle = work.folder / "results/export/base"
    splits = open_originals(
        bundle.parents[1] / "preprocess/originals", paddleline.load(bundle).info.task
    )
    test = splits["test"]
    return bundle, [test.file(row) for row in range(min(len(test), MOST_FILES))]


def highest_drift(bundle: Path, files: list[bytes]) -> float:
    model = paddleline.load(bundle)
    monitor, figures = DriftMonitor(model.bundle, bundle), []
    for count, file in enumerate(files, 1):
        monitor.add(model.encode(file).inputs)
        if count % WINDOW == 0 or count == len(files):
            figures.append(monitor.figure())
    return max(figures)


def measure() -> Iterator[Row]:
    for names in KINDS:
        runs = {name: briefly_trained(name) for name in names}
        for name, (bundle, own) in runs.items():
            others = {
                other: highest_drift(bundle, Random(0).choices(runs[other][1], k=WINDOW))
                for other in names
                if other != name
            }
            nearest = min(others, key=others.__getitem__)
            figures = highest_drift(bundle, own), others[nearest], max(others.values())
            yield {"Data": name, "Nearest other": nearest} | dict(
                zip(FORMATS, figures, strict=True)
            )
