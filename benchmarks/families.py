"""What the tables of families share: a short run of each, which is kept."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.bench import RUNS, Row, dataset, timed, workspace
from paddleline.config.stored import read_json

SETTINGS = {"train.epochs": 8, "train.evaluate_every": 8, "preprocess.size": [192, 256]}


def trained(data: str, family: str) -> Path:
    kept = RUNS / f"family-{data}-{family}"
    if not kept.exists():
        work = workspace(f"families-{data}", dataset(data), "finetune", SETTINGS, reuse=True)
        work.set({"train.model": family}).run("evaluate@base")
        kept.mkdir(parents=True)
        for file in ("evaluate/base.json", "export/base/model.onnx"):
            shutil.copy(work.folder / "results" / file, kept)
    return kept


def by_family(data: str, families: Sequence[str], figures: dict[str, str]) -> Iterator[Row]:
    """`figures` are keys of the evaluation, by heading."""
    folders = [trained(data, family) for family in families]
    times = timed([folder / "model.onnx" for folder in folders])
    for family, folder, own in zip(families, folders, times, strict=True):
        scores = read_json(folder / "base.json")["test"]
        yield {
            "Family": family,
            **{heading: scores[key] for heading, key in figures.items()},
            "ms": float(np.median(own)),
            "MB": (folder / "model.onnx").stat().st_size / 1e6,
        }
