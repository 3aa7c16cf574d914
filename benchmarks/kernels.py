"""Training speed against stock Paddle

`paddleline speed --model ResNet18 --size 64 --batch 64`, with each of `--kernels` in turn. Medians
of two rounds.
"""

from collections.abc import Iterator
from statistics import median

from benchmarks.bench import Row
from benchmarks.training_speed import our_speed

FORMATS = {"Images/s": "{:,.0f}", "Against stock": "{:.1f}x"}
ROUNDS = 2
KERNELS = ("stock", "fp32", "auto")


def measure() -> Iterator[Row]:
    rounds = [
        {name: our_speed("ResNet18", 64, 64, name)["images_per_second"] for name in KERNELS}
        for _ in range(ROUNDS)
    ]
    for name in KERNELS:
        yield {
            "Kernels": name,
            "Images/s": median(rates[name] for rates in rounds),
            "Against stock": median(rates[name] / rates["stock"] for rates in rounds),
        }
