"""Time to accuracy

From flowers' image files to a trained ResNet18 and its top-1 on val, start-up included; for
Paddleline that is `dvc repro train` in a new workspace. timm runs five epochs of one-cycle AdamW at
160 px, channels-last, in bf16 where the processor has it. All train on the whole train split and
score only their last epoch, so val guides no choice. The seconds are the mean, taken in turns.
"""

from collections.abc import Iterator
from functools import partial
from statistics import mean
from time import perf_counter
from typing import Any

from benchmarks.bench import SEED_FORMATS, SEEDS, Row, by_seed, dataset, timm_flowers, workspace

FORMATS = SEED_FORMATS | {"Seconds": "{:.0f}", "Of timm's time": "{:.0%}"}


def ours(recipe: str, seed: int, settings: dict[str, Any] | None = None) -> tuple[float, float]:
    """Top-1 and seconds."""
    last_only = {"train.seed": seed, "train.evaluate_every": 1000}
    work = workspace("timed", dataset("flowers"), recipe, last_only | (settings or {}))
    seconds = work.run("train")
    return work.read("train/metrics.json")["val"]["top1"], seconds


def theirs(seed: int) -> tuple[float, float]:
    started = perf_counter()
    return timm_flowers(seed=seed, epochs=5, lr=3e-3, one_cycle=True)[
        "top1"
    ], perf_counter() - started


def measure() -> Iterator[Row]:
    ways = {"timm": theirs} | {
        f"`{name}` recipe": partial(ours, name) for name in ("quick", "finetune")
    }
    runs = [{name: way(seed) for name, way in ways.items()} for seed in SEEDS]
    seconds = {name: mean(run[name][1] for run in runs) for name in ways}
    for name in ways:
        yield {
            "Way": name,
            **by_seed([run[name][0] for run in runs]),
            "Seconds": seconds[name],
            "Of timm's time": seconds[name] / seconds["timm"],
        }
