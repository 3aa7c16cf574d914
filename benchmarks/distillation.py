"""Distillation

The student of examples/distillation.yaml learns from a few of the embedded sample's labels, with
and without the default pipeline's `base` as its teacher. Top-1 on the test split.
"""

import sys
from collections.abc import Iterator

from benchmarks.bench import (
    SEED_FORMATS,
    SEEDS,
    Row,
    by_seed,
    emptied,
    example,
    seconds_of,
    workspace,
)

FORMATS = SEED_FORMATS


def measure() -> Iterator[Row]:
    teacher = workspace("default", None, "default", {}, reuse=True)
    teacher.run("train")
    labels = emptied("few") / "few.csv"
    seconds_of(sys.executable, example("list_few.py"), labels)
    for name, settings in {
        "taught": {"train.teacher.weights": teacher.folder / "results/models/base"},
        "alone": {"train.losses.distillation.weight": 0},
    }.items():
        work = workspace(
            name, None, example("distillation.yaml"), {"prepare.labels": labels, **settings}
        )
        scores = [work.set({"train.seed": seed}).score("base") for seed in SEEDS]
        yield {"Student": name, **by_seed(scores)}
