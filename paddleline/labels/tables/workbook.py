"""Excel's xlsx."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from paddleline.data.names import some
from paddleline.errors import UserError
from paddleline.labels.files import LabelFile
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.labels.tables.rows import Grid, Row, row_of
from paddleline.labels.tables.subject import Subject

MAX_UNPACKED_BYTES = 200_000_000


def workbook_grid(file: LabelFile, subject: Subject, sheet: str | None) -> Grid:
    """Of the sheet that is named, or else the one that most surely is the table."""
    sheets = _sheets(file)
    merits = {title: subject.fills(rows) for title, rows in sheets.items() if rows}
    titles = [title for title, merit in merits.items() if 0 < merit == max(merits.values())]
    if sheet:
        titles = [title for title in sheets if title.casefold() == sheet.casefold()]
        if not titles:
            raise UserError(f"{file.name} has no sheet {sheet}. It has {some(list(sheets))}.")
    if len(titles) > 1:
        advice = f"Choose one with {setting('sheet')}, or save it alone"
        raise Unclear(f"{file.name} has the sheets {some(titles)}. {advice}.")
    return Grid(f"sheet {titles[0]}", iter(sheets[titles[0]])) if titles else Grid("xlsx", iter(()))


def _sheets(file: LabelFile) -> dict[str, list[Row]]:
    import openpyxl  # slow to import

    data = io.BytesIO(file.data())
    try:
        cells = [own for own in zipfile.ZipFile(data).infolist() if "/media/" not in own.filename]
        if sum(member.file_size for member in cells) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // 10**6
            raise UserError(f"{file.name} unpacks past the limit of {limit} MB. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):  # of styles and validation rules
            book = openpyxl.load_workbook(data, read_only=True, data_only=True)
            return {sheet.title: list(_rows(sheet, file.name)) for sheet in book.worksheets}
    except UserError:
        raise
    except Exception as error:  # openpyxl raises many types on bad data
        raise UserError(f"{file.name} is damaged, or has a password ({error}).") from None


def _rows(sheet: Any, filename: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers declare too few rows, and some a million
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        row = row_of(values, filename, line)
        if row.cells:
            yield row
