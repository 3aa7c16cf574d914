"""CSV, TSV, JSON and xlsx as rows of cells. A cell may hold commas, quotes and line breaks."""

from typing import Any

from paddleline.data.names import some
from paddleline.errors import UserError
from paddleline.labels.grid import (
    LIST_MARK,
    MAX_COLUMNS,
    Grid,
    Row,
    row_of,
    separated_by,
)
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.labels.records import Record, delimited_records, json_records, likely_delimiter
from paddleline.labels.workbook import read_sheets
from paddleline.tasks.text.labels.listing import NotText, TextListing, entry_at

JSON = "JSON"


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
    delimiter = delimiter or likely_delimiter(text)
    rows = (row_of(cells, name, line) for line, cells in delimited_records(text, name, delimiter))
    return Grid([row for row in rows if row.cells], separated_by(delimiter))


def usable_records(text: str, name: str, listing: TextListing) -> list[Record]:
    """A line that is not JSON is left out."""

    def refuse(line: int) -> None:
        listing.refuse(entry_at(name, line), "unreadable", "the line is not valid JSON")

    return json_records(text, name, refuse)


def from_json(text: str, name: str, listing: TextListing) -> Grid:
    records = usable_records(text, name, listing)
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
