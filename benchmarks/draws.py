"""Random draws of a few samples of each class, and scikit-learn's linear probe on them."""

import csv
import json
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from random import Random
from statistics import mean

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.bench import RUNS, SCRATCH, TEXTS, Row, dataset, peer, seconds_of
from paddleline.config.stored import read_json, write_json

TESTED_PER_CLASS = 5  # where the data has no split


class Draw:
    """A folder with `train`, `test` and the `rest` as class folders, and the peers' manifest.

    With one seed, a larger draw holds the smaller ones.
    """

    def __init__(self, data: str, count: int, seed: int) -> None:
        self.data = data
        self.seed = seed
        self.name = f"few-{data}-{count}-{seed}"
        self.root = _in_class_folders(data)
        self.folder = SCRATCH / "data" / self.name
        self.manifest = self.folder / "manifest.jsonl"
        self.files: dict[str, list[Path]] = {"train": [], "rest": [], "test": []}
        has_splits = (self.root / "val").exists()
        for folder in sorted((self.root / "train" if has_splits else self.root).iterdir()):
            pool = sorted(folder.iterdir())
            test = sorted((self.root / "val" / folder.name).glob("*")) or pool[-TESTED_PER_CLASS:]
            pool = [file for file in pool if file not in test]
            Random(seed).shuffle(pool)
            for split, own in {"train": pool[:count], "rest": pool[count:], "test": test}.items():
                self.files[split] += own
        if not self.manifest.exists():
            self._write()

    def _write(self) -> None:
        classes = sorted({file.parent.name for file in self.files["train"]})
        lines: list[object] = [{"classes": classes}]
        for split, files in self.files.items():
            link(files, self.folder / split)
            for file in files if split != "rest" else ():
                label = classes.index(file.parent.name)
                lines.append([str(file.relative_to(self.root)), "", split, [label]])
        self.manifest.write_text("\n".join(map(json.dumps, lines)))

    def probe(self, network: str, more: list[Path]) -> float:
        """The top-1 of a logistic regression that learns train, and `more`."""
        features = _features(network, self.root)

        def table(files: list[Path]) -> tuple[np.ndarray, list[str]]:
            return np.stack([features[own] for own in files]), [own.parent.name for own in files]

        head = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        head.fit(*table(self.files["train"] + more))
        return float(head.score(*table(self.files["test"])))


def link(files: list[Path], out: Path) -> Path:
    """As class folders."""
    for file in files:
        target = out / file.parent.name / file.name
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            os.link(file, target)
    return out


def result(runner: Callable[[Draw], Row], draw: Draw) -> Row:
    record = RUNS / f"{draw.name}-{runner.__name__}.json"
    if not record.exists():
        RUNS.mkdir(parents=True, exist_ok=True)
        write_json(record, runner(draw))
    return dict(read_json(record))


def over_draws(runner: Callable[[Draw], Row], draws: list[Draw]) -> Row:
    """The mean of each figure, and the different values of each text."""
    runs = [result(runner, draw) for draw in draws]
    row: Row = {"Draws": len(runs)}
    for key, first in runs[0].items():
        values = [run[key] for run in runs]
        row[key] = "; ".join(dict.fromkeys(values)) if isinstance(first, str) else mean(values)
    return row


def _in_class_folders(data: str) -> Path:
    if data not in TEXTS:
        return dataset(data)
    root = SCRATCH / "data" / f"{data}-files"
    for table, split in {} if root.exists() else {"train": "train", "test": "val"}.items():
        with (dataset(data) / f"{table}.csv").open(newline="") as file:
            _, *rows = csv.reader(file)
        for number, (text, name) in enumerate(rows):
            (root / split / name).mkdir(parents=True, exist_ok=True)
            (root / split / name / f"{number}.txt").write_text(" ".join(text.split()))
    return root


@cache
def _features(network: str, root: Path) -> dict[Path, np.ndarray]:
    file = RUNS / f"{network}-{root.name}.npz"
    if not file.exists():
        seconds_of(*peer("frozen_features.py", network, root, file))
    with np.load(file) as stored:
        return {
            root / name: row for name, row in zip(stored["names"], stored["features"], strict=True)
        }
