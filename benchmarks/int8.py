"""INT8

timm's pretrained ResNets, one run each, are scored on 500 ImageNet photos. They are calibrated on
flowers by min-max, with no guard, so that those photos guide no choice. The mobile networks train
for three epochs on the embedded sample at 56 px, with the guard on: means of three seeds, on test.
"""

from collections.abc import Iterator
from statistics import mean

from benchmarks.bench import SEEDS, Row, Workspace, dataset, workspace

FORMATS = {"FP32": "{:.1%}", "INT8": "{:.1%}", "Change, points": "{:+.1f}", "Faster": "{:.1f}x"}
LOSES = {"Change, points": lambda change: change < -1, "Faster": lambda ratio: ratio < 1}
PRETRAINED = {"ResNet18": "timm/resnet18.a1_in1k", "ResNet50": "timm/resnet50.a1_in1k"}
MOBILE = ("MobileNetV2", "MobileNetV3_small_x1_0", "PPLCNet_x1_0")
LATENCY_ONLY = {
    "benchmark.runtimes": [],
    "benchmark.batch_sizes": [1],
    "benchmark.thread_counts": [1],
}


def row(model: str, work: Workspace, seeds: tuple[int, ...]) -> Row:
    scores = [
        (work.set({"train.seed": seed}).score("base"), work.score("base-int8")) for seed in seeds
    ]
    full, int8 = map(mean, zip(*scores, strict=True))
    work.set(LATENCY_ONLY).run("benchmark@base-int8")
    speedup = work.read("benchmark/base-int8.json")["speedup"]
    return {
        "Model": model,
        "FP32": full,
        "INT8": int8,
        "Change, points": 100 * (int8 - full),
        "Faster": speedup,
    }


def measure() -> Iterator[Row]:
    for model, weights in PRETRAINED.items():
        settings = {
            "preprocess": {"size": 224, "resize": 235, "interpolation": "bicubic"},
            "train.model": model,
            "train.pretrained": weights,
            "train.epochs": 0,
            "quantize.method": "minmax",
            "quantize.calibration": dataset("flowers") / "val",
        }
        yield row(model, workspace("int8", dataset("imagenet500"), "default", settings), SEEDS[:1])
    for model in MOBILE:
        settings = {"preprocess.size": 56, "train.model": model, "train.epochs": 3}
        yield row(model, workspace("int8", None, "default", settings), SEEDS)
