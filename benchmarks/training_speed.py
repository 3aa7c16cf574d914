"""Training speed against PyTorch

Images per second of full steps (forward, backward, AdamW) on random images: the median step of a
few seconds, in two turns each. PyTorch runs timm's models channels-last, with a fused optimizer.
Eager is its better of fp32 and bf16, and `torch.compile` runs in that precision, in one turn.
Memory is the peak resident size of the process.
"""

from collections.abc import Iterator
from statistics import geometric_mean, mean

import numpy as np
from matplotlib.figure import Figure

from benchmarks.bench import Row, json_of, peer

FORMATS = {
    **dict.fromkeys(("Paddleline", "Eager", "Compiled"), "{:,.1f}"),
    **dict.fromkeys(("Against eager", "Against compiled", "Memory against eager"), "{:.2f}x"),
}
LOSES = {
    "Against eager": lambda ratio: ratio < 1,
    "Against compiled": lambda ratio: ratio < 1,
    "Memory against eager": lambda ratio: ratio > 1,
}
CASES = [
    ("ResNet18", 64, 64),
    ("ResNet18", 224, 32),
    ("ResNet50_vd", 160, 32),
    ("MobileNetV1", 160, 32),
    ("MobileNetV3_large_x1_0", 160, 32),
]
ROUNDS = 2
PRECISIONS = ("fp32", "bf16")


def our_speed(model: str, size: int, batch: int, kernels: str = "auto", **variables: str) -> Row:
    options = "--model", model, "--size", size, "--batch", batch, "--kernels", kernels
    return json_of("paddleline", "speed", "--json", "--seconds", 4, *options, **variables)


def compare(model: str, size: int, batch: int) -> Row:
    def theirs(*options: str) -> Row:
        return json_of(*peer("torch_speed.py", model, size, batch, *options))

    rounds = [
        {"ours": our_speed(model, size, batch)} | {name: theirs(name) for name in PRECISIONS}
        for _ in range(ROUNDS)
    ]
    rate = {name: mean(r[name]["images_per_second"] for r in rounds) for name in rounds[0]}
    best = max(PRECISIONS, key=rate.__getitem__)
    compiled = theirs(best, "compile")["images_per_second"]
    return {
        "Model": f"{model}, {size} px, batch {batch}",
        "Paddleline": rate["ours"],
        "Eager": rate[best],
        "Compiled": compiled,
        "Against eager": rate["ours"] / rate[best],
        "Against compiled": rate["ours"] / compiled,
        "Memory against eager": mean(
            r["ours"]["peak_bytes"] / r[best]["peak_bytes"] for r in rounds
        ),
    }


def measure() -> Iterator[Row]:
    rows = []
    for case in CASES:
        rows.append(compare(*case))
        yield rows[-1]
    yield {"Model": "geometric mean"} | {k: geometric_mean(row[k] for row in rows) for k in LOSES}


def draw(rows: list[Row], figure: Figure) -> str:
    """Ratios, as bars that start from parity."""
    columns = "Against eager", "Against compiled"
    figure.set_size_inches(8, 1 + len(rows) / 2)
    axes = figure.subplots()
    places = np.arange(len(rows))
    height = 0.8 / len(columns)
    for number, column in enumerate(columns):
        gains = [row[column] - 1 for row in rows]
        axes.barh(places + number * height, gains, height, left=1, label=column)
    axes.set_yticks(places + 0.4 - height / 2, [row["Model"] for row in rows])
    axes.axvline(1, color="black")
    axes.invert_yaxis()
    axes.set_xlabel("our speed, as a multiple of theirs")
    figure.legend(loc="outside upper right", ncols=len(columns), frameon=False)
    return ", ".join(columns)
