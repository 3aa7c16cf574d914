"""`python -m benchmarks.drift` fails if the last default run strays from the published figures."""

import sys
from collections.abc import Iterable, Iterator
from math import isclose, nan

from benchmarks.bench import HERE, ROOT, Row
from benchmarks.default_pipeline import variant_rows
from paddleline.config.stored import read_json

# Processors round differently, which moves accuracy as another seed would.
TOLERANCES = {"Top-1": {"abs_tol": 0.02}, "MACs, M": {"rel_tol": 0.02}, "kB": {"rel_tol": 0.05}}


def drifts(published: Iterable[Row], measured: Iterable[Row]) -> Iterator[str]:
    now = {row["Variant"]: row for row in measured}
    for old in (row for row in published if TOLERANCES.keys() <= row.keys()):
        for key, tolerance in TOLERANCES.items():
            value = now.get(old["Variant"], {}).get(key, nan)
            if not isclose(value, old[key], **tolerance):
                yield f"{old['Variant']}: {key} is {value:.4g}, and was published as {old[key]:.4g}"


if __name__ == "__main__":
    rows = list(variant_rows(read_json(ROOT / "results/report/summary.json")))
    faults = drifts(read_json(HERE / "results/default_pipeline.json")["rows"], rows)
    sys.exit("\n".join(faults) or None)
