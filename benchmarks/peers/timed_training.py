"""What the peers for masks share: our splits, and a schedule that ends after so many minutes."""

import json
import math
import random
from collections.abc import Iterator
from pathlib import Path
from time import process_time

import torch

WARMUP = 0.05


def splits_of(manifest: str) -> tuple[list[str], dict[str, list[tuple[str, dict]]]]:
    """The classes, and each split's files with their targets."""
    heading, *rows = map(json.loads, Path(manifest).read_text().splitlines())
    splits: dict[str, list[tuple[str, dict]]] = {}
    for file, _, split, target in rows:
        splits.setdefault(split, []).append((file, target))
    return heading["classes"], splits


def batches(
    samples: list, size: int, minutes: float, optimizer: torch.optim.Optimizer
) -> Iterator[list]:
    """Before each, the rate is set: a warm-up and then a cosine, over the processor's time."""
    peak = optimizer.defaults["lr"]
    started = process_time()
    while (done := (process_time() - started) / 60 / minutes) < 1:
        for group in optimizer.param_groups:
            group["lr"] = peak * min(done / WARMUP, (1 + math.cos(math.pi * done)) / 2)
        yield random.sample(samples, size)
