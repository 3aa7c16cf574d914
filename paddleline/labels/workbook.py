"""Excel's xlsx."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from paddleline.errors import UserError
from paddleline.labels.grid import Row, row_of

MAX_UNPACKED_BYTES = 200_000_000


def read_sheets(data: bytes, filename: str) -> dict[str, list[Row]]:
    import openpyxl  # slow to import

    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        cells = [member for member in members if "/media/" not in member.filename]
        if sum(member.file_size for member in cells) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // 10**6
            raise UserError(f"{filename} unpacks past the limit of {limit} MB. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):  # of styles and validation rules
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return {sheet.title: list(_rows(sheet, filename)) for sheet in book.worksheets}
    except UserError:
        raise
    except Exception as error:  # openpyxl raises many types on bad data
        raise UserError(f"{filename} is damaged, or has a password ({error}).") from None


def _rows(sheet: Any, filename: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers declare too few rows, and some a million
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if any(value is not None for value in values):
            row = row_of([_text(value) for value in values], filename, line)
            if row.cells:
                yield row


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).replace("\n", " ")
