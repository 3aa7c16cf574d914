"""CSV files that people will open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell such as `=1+1`."""
    return f"'{cell}" if cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if as_text(cell[1:]) == cell else cell


def as_csv(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    cells = ([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    text = io.StringIO()
    csv.writer(text).writerows([heading, *cells])
    return text.getvalue().encode(errors="backslashreplace")


def write_csv(path: Path, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_csv(heading, rows))
