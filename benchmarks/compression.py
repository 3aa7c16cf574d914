"""The recommended variant

The `finetune` recipe on flowers, with its val as the test split. Each row sets the variant that the
report recommends against `base`, in ONNX Runtime on one thread.
"""

from collections.abc import Iterator
from statistics import mean

from benchmarks.bench import SEEDS, Row, flowers_finetune

FORMATS = {
    "base": "{:.1%}",
    "Its top-1": "{:.1%}",
    "Change, points": "{:+.1f}",
    "Faster": "{:.1f}x",
    "Smaller": "{:.1f}x",
}
LOSES = {"Change, points": lambda change: change < -1}


def measure() -> Iterator[Row]:
    rows = []
    for seed in SEEDS:
        (work := flowers_finetune(seed, reuse=True)).run(engine="snakemake")
        summary = work.read("report/summary.json")
        base, best = (summary["variants"][name] for name in ("base", summary["recommended"]))
        rows.append(
            {
                "Seed": str(seed),
                "Recommended": summary["recommended"],
                "base": base["top1"],
                "Its top-1": best["top1"],
                "Change, points": 100 * (best["top1"] - base["top1"]),
                "Faster": best["speedup"],
                "Smaller": base["size_bytes"] / best["size_bytes"],
            }
        )
        yield rows[-1]
    yield {"Seed": "mean"} | {key: mean(row[key] for row in rows) for key in FORMATS}
