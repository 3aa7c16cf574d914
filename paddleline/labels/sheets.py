"""A user's table with every value as it stands: of samples to predict, or of corrections."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, Self

from paddleline.data.names import some
from paddleline.errors import LineError, UserError
from paddleline.labels.grid import MAX_COLUMNS, column_named
from paddleline.labels.records import (
    JSON_SUFFIXES,
    Record,
    delimited_records,
    json_records,
    likely_delimiter,
)
from paddleline.labels.workbook import sheet_records

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", *JSON_SUFFIXES)
MAX_BYTES = 10**9
_TOP_ROWS = 20
_MISSING = ("nan", "<NA>", "NaT")  # as pandas prints them

IsHeader = Callable[[list[str]], bool | None]  # of a row's cells. None: it may be a header or not.


@dataclass(frozen=True)
class Sheet:
    name: str
    header: list[str]
    rows: list[Record]  # each has a value for every heading
    path: Path | None = None

    @classmethod
    def of_frame(cls, frame: Any) -> Self:
        """From a data frame of pandas or Polars, or a mapping from headings to columns."""
        headings = list(frame if isinstance(frame, Mapping) else frame.columns)
        if len(set(headings)) < len(headings):
            raise UserError("Two columns of the data frame have the same name.")
        columns = ([_plain(value) for value in frame[heading]] for heading in headings)
        rows = list(enumerate(map(list, zip(*columns, strict=True)), 1))
        return cls("the data frame", list(map(str, headings)), rows)

    def texts(self, column: int) -> list[str]:
        return [cell_text(values[column]) for _, values in self.rows]

    def column(self, name: str) -> int:
        return column_named(name, self.header, len(self.header), self.name)


def is_frame(given: object) -> bool:
    return isinstance(given, Mapping) or hasattr(given, "columns")


def cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def read_sheet(path: Path, is_header: IsHeader) -> Sheet:
    """Empty rows, a title above the header, and the header where it recurs are passed over."""
    from paddleline.sources.text import guess_encoding  # slow to import

    name = str(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{name} is past a table's limit of {MAX_BYTES // 10**9} GB. Split it.")
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"{name}: {error.strerror}.") from None
    if path.suffix.lower() == ".xlsx":
        return _with_header(name, _only_sheet(data, name, is_header), is_header)
    text = data.decode(guess_encoding(data)).lstrip("\ufeff").replace("\r\n", "\n")
    if path.suffix.lower() in JSON_SUFFIXES:
        return _of_json(text, name)
    text = text.replace("\r", "\n")
    # Under a lone heading, a comma is part of a text. A TSV file has no other separator.
    first = text.lstrip("\n").partition("\n")[0]
    delimiter = "\t" if first.isidentifier() and is_header([first]) else likely_delimiter(text)
    return _with_header(name, delimited_records(text, name, delimiter), is_header)


def _only_sheet(data: bytes, name: str, is_header: IsHeader) -> list[Record]:
    sheets = {title: rows for title, rows in sheet_records(data, name).items() if rows}
    headed = [
        title
        for title, rows in sheets.items()
        if any(is_header(_cells(values)) for _, values in rows[:_TOP_ROWS])
    ]
    titles = headed or [title for title, rows in sheets.items() if len(rows) > 1] or list(sheets)
    if len(titles) > 1:
        raise UserError(f"{name} has the sheets {some(titles)}. Save the one that you mean alone.")
    return sheets[titles[0]] if titles else []


def _of_json(text: str, name: str) -> Sheet:
    def refuse(line: int) -> NoReturn:
        raise LineError(name, line, "the line is not valid JSON.")

    found = json_records(text, name, refuse) if text.strip() else []
    records = [(line, own if isinstance(own, dict) else {"text": own}) for line, own in found]
    header = list(dict.fromkeys(key for _, record in records for key in record))
    if len(header) > MAX_COLUMNS:
        raise UserError(f"{name}: its records have over {MAX_COLUMNS:,} different keys.")
    return Sheet(
        name, header, [(line, list(map(own.get, header))) for line, own in records], Path(name)
    )


def _with_header(name: str, records: list[Record], is_header: IsHeader) -> Sheet:
    rows = [(line, list(values)) for line, values in records if any(_cells(values))]
    filled = [sum(map(bool, _cells(values))) for _, values in rows[: 5 * _TOP_ROWS]]
    usual = max(Counter(filled).items(), key=lambda pair: (pair[1], pair[0]), default=(0,))[0]
    start = next((place for place, count in enumerate(filled) if count >= usual), 0)
    verdicts = [is_header(_cells(values)) for _, values in rows[:_TOP_ROWS]]
    place = verdicts.index(True) if True in verdicts else start
    has_header = bool(rows) and is_header(_cells(rows[place][1])) is not False
    header = _cells(rows[place][1]) if has_header else []
    if has_header:
        rows = [(line, values) for line, values in rows[place + 1 :] if _cells(values) != header]
    width = max(len(header), *(len(values) for _, values in rows), 0)
    if width > MAX_COLUMNS:
        raise UserError(f"{name} has over {MAX_COLUMNS:,} columns.")
    for line, values in rows:
        if has_header and any(_cells(values[len(header) :])):
            cause = "the row has more cells than the header. Put quotes around its text."
            raise LineError(name, line, cause)
    header = header or [f"column {column + 1}" for column in range(width)]
    whole = [(line, (values + [None] * width)[: len(header)]) for line, values in rows]
    return Sheet(name, header, whole, Path(name))


def _cells(values: Sequence[object]) -> list[str]:
    return [cell_text(value).strip() for value in values]


def _plain(value: Any) -> Any:
    """Without NumPy's and pandas' own types."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return None if not isinstance(value, str) and str(value) in _MISSING else value
