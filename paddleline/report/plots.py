"""The report's numbers as CSV, for `dvc plots` and for spreadsheets."""

import csv
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from paddleline.measure.report.errors import Bin
from paddleline.spreadsheet import as_text


def write_plots(
    folder: Path,
    summary: dict[str, Any],
    classes: dict[str, dict[str, Any]],
    confusions: Counter[tuple[int, int]],
    bins: list[Bin],
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    costs, names = ("latency_ms", "size_bytes", "macs"), list(classes)
    variants = (
        (name, row[summary["metric"]], *(row[cost] for cost in costs))
        for name, row in summary["variants"].items()
    )
    _write(folder / "variants.csv", ("variant", "accuracy", *costs), variants)
    figures = ((name, *row.values()) for name, row in classes.items())
    _write(folder / "classes.csv", ("class", *classes[names[0]]), figures)
    _write(folder / "calibration.csv", Bin._fields, bins)
    pairs = ((names[label], names[answer]) for label, answer in sorted(confusions.elements()))
    _write(folder / "confusion.csv", ("label", "answer"), pairs)


def _write(path: Path, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = ([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        csv.writer(file).writerows([heading, *cells])
