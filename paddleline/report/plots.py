"""The report's numbers as CSV, for `dvc plots` and for spreadsheets."""

from pathlib import Path
from typing import Any

from paddleline.spreadsheet import write_csv

_COSTS = ("latency_ms", "size_bytes", "macs")


def write_variants(folder: Path, summary: dict[str, Any]) -> None:
    rows = (
        (name, row[summary["metric"]], *(row[cost] for cost in _COSTS))
        for name, row in summary["variants"].items()
    )
    write_csv(folder / "variants.csv", ("variant", "accuracy", *_COSTS), rows)
