"""All labels, and no settings

Ours is the recommended bundle of `init` and `snakemake --cores 8`, without the review of labels. It
has the splits of "Against the plain script", and is set against the best of that section's four
scripts. Each is one run, held to one core by `taskset`, and the minutes are the processor's.
"""

from collections.abc import Iterator

from benchmarks.against_scripts import DATA
from benchmarks.bench import HERE, RUNS, Row, processor_minutes
from benchmarks.within_budgets import described, shipped_by
from paddleline.config.stored import read_json, write_json

FORMATS = {"Top-1": "{:.1%}", "The best script's": "{:.1%}", "ms": "{:.0f}", "Minutes": "{:.0f}"}


def ours(data: str) -> Row:
    record = RUNS / f"all-{data}.json"
    if not record.exists():
        started = processor_minutes()
        kept = shipped_by(f"all-{data}", data, DATA[data])
        summary, bundle = read_json(kept / "summary.json"), described(kept)
        row = {"Network": bundle["Network"], "Top-1": bundle["Score"]}
        ms = summary["variants"][summary["recommended"]]["latency_ms"]
        write_json(record, row | {"ms": ms, "Minutes": processor_minutes() - started})
    return dict(read_json(record))


def measure() -> Iterator[Row]:
    rows = read_json(HERE / "results/against_scripts.json")["rows"]
    for data in DATA:
        scripts = [own for own in rows if own["Model"].startswith("script")]
        best = max(own["Top-1"] for own in scripts if own["Data"] == data)
        yield {"Data": data, **ours(data), "The best script's": best}
