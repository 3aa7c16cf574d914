"""Prints PyTorch's training rate as JSON: MODEL SIZE BATCH PRECISION [compile]."""

import json
import sys
from collections.abc import Callable
from functools import partial
from statistics import median
from time import perf_counter

import timm
import torch

NAMES = {
    "ResNet50_vd": "resnet50d",
    "MobileNetV1": "mobilenetv1_100",
    "MobileNetV3_large_x1_0": "mobilenetv3_large_100",
}
CLASSES = 10
WARMUP_STEPS = 2
MIN_STEPS = 3
SECONDS = 4


def images_per_second(
    model: torch.nn.Module,
    forward: Callable,
    loss_of: Callable,
    size: int,
    batch: int,
    precision: str,
) -> float:
    model.to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)
    images = torch.randn(batch, 3, size, size).to(memory_format=torch.channels_last)
    times = []
    while len(times) < WARMUP_STEPS + MIN_STEPS or sum(times[WARMUP_STEPS:]) < SECONDS:
        started = perf_counter()
        with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bf16"):
            loss = loss_of(forward(images))
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        times.append(perf_counter() - started)
    return batch / median(times[WARMUP_STEPS:])


def main(name: str, size: int, batch: int, precision: str, compiled: bool) -> None:
    model = timm.create_model(NAMES.get(name, name.lower()), num_classes=CLASSES)
    forward = torch.compile(model) if compiled else model
    labels = torch.randint(CLASSES, (batch,))
    loss_of = partial(torch.nn.functional.cross_entropy, target=labels, label_smoothing=0.1)
    rate = images_per_second(model, forward, loss_of, size, batch, precision)
    print(json.dumps({"images_per_second": rate}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4], "compile" in sys.argv)
