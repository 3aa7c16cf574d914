"""The recommended variant

The `finetune` recipe on flowers, with its val as the test split, pruned to 46% of the MACs and
7.3 MB. Each row sets a variant against `base`, in ONNX Runtime on one thread: first the one that
the report recommends, then `pruned-int8`. The report chooses on 334 images.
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


def row(seed: int, name: str, variants: dict[str, Row]) -> Row:
    base = variants["base"]
    own = variants[name]
    return {
        "Seed": str(seed),
        "Variant": name,
        "base": base["top1"],
        "Its top-1": own["top1"],
        "Change, points": 100 * (own["top1"] - base["top1"]),
        "Faster": own["speedup"],
        "Smaller": base["size_bytes"] / own["size_bytes"],
    }


def measure() -> Iterator[Row]:
    recommended = []
    fastest = []
    for seed in SEEDS:
        work = flowers_finetune(seed, reuse=True)
        work.run(engine="snakemake")
        summary = work.read("report/summary.json")
        recommended.append(row(seed, summary["recommended"], summary["variants"]))
        fastest.append(row(seed, "pruned-int8", summary["variants"]))
    for name, rows in {"recommended": recommended, "pruned-int8": fastest}.items():
        yield from rows
        means = {key: mean(each[key] for each in rows) for key in FORMATS}
        yield {"Seed": "mean", "Variant": name} | means
