"""Accuracy on the fast path

One plain recipe here and in fp32 PyTorch: pretrained ResNet18 on flowers at 96 px, three epochs of
AdamW with a cosine schedule and random resized crops. Top-1 on val, after the last epoch.
"""

from collections.abc import Iterator

from benchmarks.bench import SEED_FORMATS, SEEDS, Row, by_seed, timm_flowers
from benchmarks.time_to_accuracy import ours

FORMATS = SEED_FORMATS
SIZE = 96
EPOCHS = 3
LR = 3e-3
SETTINGS = {
    "preprocess.size": SIZE,
    "preprocess.resize": round(1.1 * SIZE),
    "train.epochs": EPOCHS,
    "train.lr": LR,
    "train.solve_head": 0,
    "train.freeze": [],
    "train.start_size": 1,
}


def measure() -> Iterator[Row]:
    yield {"Way": "Paddleline", **by_seed([ours("quick", seed, SETTINGS)[0] for seed in SEEDS])}
    runs = [timm_flowers(seed=seed, epochs=EPOCHS, lr=LR, size=SIZE, bf16=False) for seed in SEEDS]
    yield {"Way": "PyTorch, fp32", **by_seed([run["top1"] for run in runs])}
