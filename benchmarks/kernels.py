"""Training speed on the oneDNN kernels and on stock Paddle, in turns.

uv run python benchmarks/kernels.py --model ResNet18 --size 64 --batch 64
"""

import json
import subprocess
import sys
from statistics import median

ROUNDS = 3


def rate(kernels: str, options: list[str]) -> float:
    command = ["paddleline", "speed", "--json", "--kernels", kernels, *options]
    return float(json.loads(subprocess.check_output(command))["images_per_second"])


def main(options: list[str]) -> None:
    rounds = [{k: rate(k, options) for k in ("stock", "fp32", "auto")} for _ in range(ROUNDS)]
    for kernels in rounds[0]:
        ratio = median(rates[kernels] / rates["stock"] for rates in rounds)
        print(f"{kernels}: {median(r[kernels] for r in rounds):,.0f} images/s, {ratio:.1f}x stock")


if __name__ == "__main__":
    main(sys.argv[1:])
