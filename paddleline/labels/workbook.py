"""Excel's xlsx."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from paddleline.errors import UserError
from paddleline.labels.grid import Row, row_of
from paddleline.labels.records import Record

MAX_UNPACKED_BYTES = 200_000_000


def read_sheets(data: bytes, filename: str) -> dict[str, list[Row]]:
    sheets = {}
    for title, records in sheet_records(data, filename).items():
        rows = (row_of(list(map(_text, values)), filename, line) for line, values in records)
        sheets[title] = [row for row in rows if row.cells]
    return sheets


def sheet_records(data: bytes, filename: str) -> dict[str, list[Record]]:
    import openpyxl  # slow to import

    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        cells = [member for member in members if "/media/" not in member.filename]
        if sum(member.file_size for member in cells) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // 10**6
            raise UserError(f"{filename} unpacks past the limit of {limit} MB. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):  # of styles and validation rules
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return {sheet.title: list(_records(sheet)) for sheet in book.worksheets}
    except UserError:
        raise
    except Exception as error:  # openpyxl raises many types on bad data
        raise UserError(f"{filename} is damaged, or has a password ({error}).") from None


def _records(sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # some writers declare too few rows, and some a million
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        filled = [column for column, value in enumerate(values) if value is not None]
        if filled:
            yield line, values[: filled[-1] + 1]


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).replace("\n", " ")
