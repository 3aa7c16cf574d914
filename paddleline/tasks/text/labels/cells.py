"""CSV, TSV, JSON and xlsx as rows of cells. A cell may hold commas, quotes and line breaks."""

import csv
import io
import json
from collections import Counter
from typing import Any

from paddleline.data.names import some
from paddleline.errors import LineError, UserError
from paddleline.labels.grid import (
    LIST_MARK,
    MAX_COLUMNS,
    STRAY_QUOTE,
    Grid,
    Row,
    row_of,
    separated_by,
)
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.labels.workbook import read_sheets
from paddleline.tasks.text.labels.files import MAX_BYTES, numbered_lines
from paddleline.tasks.text.labels.listing import NotText, TextListing, entry_at

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
JSON = "JSON"
_DELIMITERS = "\t,;|"
_SAMPLE_CHARACTERS = 200_000


def from_workbook(data: bytes, name: str, sheet: str | None) -> Grid:
    sheets = {title: rows for title, rows in read_sheets(data, name).items() if rows}
    titles = [title for title in sheets if title.casefold() == (sheet or title).casefold()]
    if not titles:
        raise UserError(f"{name} has no sheet {sheet or 'with cells'}.")
    tables = [t for t in titles if sum(len(row.cells) > 1 for row in sheets[t]) > 1] or titles[:1]
    if len(tables) > 1:
        raise Unclear(f"{name} has the sheets {some(tables)}. Choose one with {setting('sheet')}.")
    return Grid(sheets[tables[0]], f"sheet {tables[0]}")


def from_delimited(text: str, name: str, delimiter: str | None) -> Grid:
    csv.field_size_limit(MAX_BYTES)
    sample = text[:_SAMPLE_CHARACTERS]
    delimiter = delimiter or max(_DELIMITERS, key=lambda own: _regular_rows(sample, own))
    form = separated_by(delimiter)
    try:
        rows = _rows(text, name, delimiter, csv.QUOTE_MINIMAL)
    except LineError:
        if delimiter != "\t":
            raise
        return Grid(_rows(text, name, delimiter, csv.QUOTE_NONE), form)
    # Many TSV files know no quoting, and a text that starts with a quote would swallow rows.
    if delimiter == "\t" and any(
        "\t" in cell and "\n" in cell for row in rows for cell in row.cells
    ):
        rows = _rows(text, name, delimiter, csv.QUOTE_NONE)
    return Grid(rows, form)


def json_records(text: str, name: str, listing: TextListing) -> list[tuple[int, Any]]:
    """Each with its line or, in a list, its place. A line that is not JSON is left out."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        lines = numbered_lines(text)
        if not lines or not lines[0][1].rstrip().endswith(("}", "]")):
            line = getattr(error, "lineno", 1)
            raise LineError(
                name, line, f"not valid JSON: {getattr(error, 'msg', error)}."
            ) from None
    else:
        return list(enumerate(document if isinstance(document, list) else [document], 1))
    records = []
    for number, written in lines:
        try:
            records.append((number, json.loads(written)))
        except (ValueError, RecursionError):
            listing.refuse(entry_at(name, number), "unreadable", "the line is not valid JSON")
    return records


def from_json(text: str, name: str, listing: TextListing) -> Grid:
    records = json_records(text, name, listing)
    if not records or not all(isinstance(record, dict) for _, record in records):
        raise NotText(f"{name} must hold records with a text and a label.")
    header = list(dict.fromkeys(key for _, record in records for key in record))
    if len(header) > MAX_COLUMNS:
        raise NotText(f"{name}: its records have over {MAX_COLUMNS:,} different keys.")
    rows = [
        row_of([_cell(record.get(key), name) for key in header], name, line)
        for line, record in records
    ]
    return Grid([Row(0, header), *rows], JSON)


def _cell(value: Any, name: str) -> str:
    if isinstance(value, dict):
        return ""
    if isinstance(value, list):
        if any(isinstance(item, list | dict) for item in value):
            raise NotText(f"{name} has nested labels. If they are spans, set --task tagging.")
        # The brackets keep a list of one, or of none, a list.
        return f"[{LIST_MARK.join(_cell(item, name) for item in value)}]"
    is_whole = isinstance(value, float) and value.is_integer()
    return "" if value is None else str(int(value) if is_whole else value)


def _regular_rows(sample: str, delimiter: str) -> int:
    """How many rows have the commonest number of cells, if that is two or more."""
    quoting: Any = csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL
    reader = csv.reader(io.StringIO(sample), delimiter=delimiter, quoting=quoting)
    widths = Counter(len(cells) for cells in reader if len(cells) > 1)
    return max(widths.values(), default=0)


def _rows(text: str, name: str, delimiter: str, quoting: Any) -> list[Row]:
    options: Any = {"delimiter": delimiter, "quoting": quoting, "skipinitialspace": True}
    reader = csv.reader(io.StringIO(text), strict=True, **options)
    rows = []
    line = 1
    try:
        for cells in reader:
            rows.append(row_of(cells, name, line))
            line = reader.line_num + 1
    except csv.Error:
        raise LineError(name, line, STRAY_QUOTE) from None
    return [row for row in rows if row.cells]
