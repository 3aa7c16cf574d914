"""The records of CSV and JSON files, with their values as they stand."""

import csv
import io
import json
from collections import Counter
from collections.abc import Callable
from typing import Any

from paddleline.errors import LineError
from paddleline.labels.grid import STRAY_QUOTE

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_DELIMITERS = "\t,;|"
_SAMPLE_CHARACTERS = 200_000
_MAX_FIELD = 10**9

Record = tuple[int, Any]  # after its line or, in a JSON list, its place


def likely_delimiter(text: str) -> str:
    csv.field_size_limit(_MAX_FIELD)
    return max(_DELIMITERS, key=lambda own: _regular_rows(text[:_SAMPLE_CHARACTERS], own))


def delimited_records(text: str, name: str, delimiter: str) -> list[Record]:
    """A cell may hold commas, quotes and line breaks."""
    csv.field_size_limit(_MAX_FIELD)
    try:
        records = _rows(text, name, delimiter, csv.QUOTE_MINIMAL)
    except LineError:
        if delimiter != "\t":
            raise
        return _rows(text, name, delimiter, csv.QUOTE_NONE)
    # Many TSV files know no quoting, and a text that starts with a quote would swallow rows.
    if delimiter == "\t" and any("\t" in c and "\n" in c for _, cells in records for c in cells):
        return _rows(text, name, delimiter, csv.QUOTE_NONE)
    return records


def json_records(text: str, name: str, on_bad_line: Callable[[int], None]) -> list[Record]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        lines = numbered_lines(text)
        if not lines or not lines[0][1].rstrip().endswith(("}", "]")):
            cause = f"not valid JSON: {getattr(error, 'msg', error)}."
            raise LineError(name, getattr(error, "lineno", 1), cause) from None
    else:
        return list(enumerate(document if isinstance(document, list) else [document], 1))
    records = []
    for number, written in lines:
        try:
            records.append((number, json.loads(written)))
        except (ValueError, RecursionError):
            on_bad_line(number)
    return records


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """Those that are not blank."""
    return [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def _regular_rows(sample: str, delimiter: str) -> int:
    """How many rows have the commonest number of cells, if that is two or more."""
    quoting: Any = csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL
    reader = csv.reader(io.StringIO(sample), delimiter=delimiter, quoting=quoting)
    widths = Counter(len(cells) for cells in reader if len(cells) > 1)
    return max(widths.values(), default=0)


def _rows(text: str, name: str, delimiter: str, quoting: Any) -> list[Record]:
    options: Any = {"delimiter": delimiter, "quoting": quoting, "skipinitialspace": True}
    reader = csv.reader(io.StringIO(text), strict=True, **options)
    rows = []
    line = 1
    try:
        for cells in reader:
            rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error:
        raise LineError(name, line, STRAY_QUOTE) from None
    return rows
