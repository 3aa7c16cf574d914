"""From photos to four bundles

One run of the `finetune` recipe on flowers (3,178 photos), under Snakemake, pruned to 46% of the
MACs and 7.3 MB. Its 736 val photos are the test split, which no choice sees. Latency is on one
thread.
"""

from collections.abc import Iterator

from benchmarks.bench import Row, flowers_finetune

FORMATS = {
    "Top-1": "{:.1%}",
    "MACs, M": "{:,.0f}",
    "MB": "{:.1f}",
    "ms": "{:.1f}",
    "Speed-up": "{:.1f}x",
    "Minutes": "{:.1f}",
}


def measure() -> Iterator[Row]:
    work = flowers_finetune(seed=0, reuse=False)
    seconds = work.run(engine="snakemake")
    summary = work.read("report/summary.json")
    for name, variant in summary["variants"].items():
        yield {
            "Variant": name + ", recommended" * (name == summary["recommended"]),
            "Top-1": variant["top1"],
            "MACs, M": variant["macs"] / 1e6,
            "MB": variant["size_bytes"] / 1e6,
            "ms": variant["latency_ms"],
            "Speed-up": variant["speedup"],
        }
    yield {"Variant": "the whole run", "Minutes": seconds / 60}
