"""The default pipeline

The embedded sample, from nothing, under each engine. Accuracy is on its 1,000 test images, and
latency on one thread. `.ci/run` repeats it, and fails if accuracy moves by over 2 points, MACs by
over 2% or size by over 5%.
"""

from collections.abc import Iterator

from benchmarks.bench import ENGINES, Row, workspace

FORMATS = {
    "Top-1": "{:.1%}",
    "MACs, M": "{:.1f}",
    "kB": "{:,.0f}",
    "ms": "{:.2f}",
    "Speed-up": "{:.1f}x",
    "Seconds": "{:.0f}",
}


def variant_rows(summary: Row) -> Iterator[Row]:
    for name, variant in summary["variants"].items():
        yield {
            "Variant": name,
            "Top-1": variant["top1"],
            "MACs, M": variant["macs"] / 1e6,
            "kB": variant["size_bytes"] / 1e3,
            "ms": variant["latency_ms"],
            "Speed-up": variant["speedup"],
        }


def measure() -> Iterator[Row]:
    for engine in ENGINES:
        work = workspace("default", None, "default", {})
        yield {"Variant": f"the whole run, {engine}", "Seconds": work.run(engine=engine)}
    yield from variant_rows(work.read("report/summary.json"))
