"""The report's numbers as CSV, for `dvc plots` and for spreadsheets."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from paddleline.spreadsheet import as_text

_COSTS = ("latency_ms", "size_bytes", "macs")


def write_variants(folder: Path, summary: dict[str, Any]) -> None:
    rows = (
        (name, row[summary["metric"]], *(row[cost] for cost in _COSTS))
        for name, row in summary["variants"].items()
    )
    write_csv(folder / "variants.csv", ("variant", "accuracy", *_COSTS), rows)


def write_csv(path: Path, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = ([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        csv.writer(file).writerows([heading, *cells])
