"""Table in, table out: each row holds a sample, and gets one answer."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import tee
from pathlib import Path
from typing import Any, NamedTuple

from paddleline.data.cache import data_part
from paddleline.data.names import heading_key, some
from paddleline.deploy.part import inference_part
from paddleline.deploy.predictor import Prediction, Predictor
from paddleline.errors import BadInput, UserError
from paddleline.labels.sheets import TABLE_SUFFIXES, Sheet, is_frame, read_sheet

_FILE_HEADINGS = "file filename filepath path image imagepath img photo video clip".split()
_JUDGED_ROWS = 200
_HEADING_WORDS = 3


class TableRow(NamedTuple):
    sample: Any
    sheet: Sheet
    line: int
    values: list[Any]

    @property
    def place(self) -> str:
        return f"{self.sheet.name}:{self.line}"


class TablePredictor(Predictor):
    """It also takes a table's file, or a data frame."""

    def predict(
        self,
        images: Any,
        top: int = 5,
        min_score: float | None = None,
        slices: int | None = None,
        column: str | None = None,
    ) -> list[Prediction]:
        """A prediction for one sample, for each of several, or for each row of a table.

        `min_score` replaces a detector's thresholds. For boxes and masks, `slices` is the side, in
        pixels, of the parts in which to take a large image. `column` is the one of a table that
        holds the samples, where that is not plain.
        """
        samples = self.rows_of(images, column) if self.is_table(images) else images
        return super().predict(samples, top, min_score, slices)

    def stream(
        self,
        images: Iterable[Any],
        top: int = 5,
        min_score: float | None = None,
        slices: int | None = None,
    ) -> Iterator[Prediction | BadInput]:
        given, own = tee(self.rows_of(images) if self.is_table(images) else images)
        samples = (row.sample if isinstance(row, TableRow) else row for row in own)
        for row, result in zip(given, super().stream(samples, top, min_score, slices), strict=True):
            if not isinstance(row, TableRow):
                yield result
            elif isinstance(result, BadInput):
                yield type(result)(f"{row.place}: {result}")
            else:
                yield result | self.origin(row)

    def origin(self, sample: Any) -> dict[str, Any]:
        """What a prediction says of its sample."""
        if not isinstance(sample, TableRow):
            return self.part.origin(sample)
        own = self.part.origin(sample.sample)
        row = dict(zip(sample.sheet.header, sample.values, strict=True))
        path = sample.sheet.path
        return own | {"file": own["file"] or (path and str(path)), "line": sample.line, "row": row}

    def is_table(self, given: object) -> bool:
        is_path = isinstance(given, Path) or (isinstance(given, str) and not self.part.takes_text)
        return is_frame(given) or (is_path and str(given).lower().endswith(TABLE_SUFFIXES))

    def rows_of(self, table: Any, column: str | None = None) -> list[TableRow]:
        return table_rows(table, self.info, column)


def table_rows(table: Any, info: Any, column: str | None = None) -> list[TableRow]:
    """Of a file or a data frame. `column` names the samples' own, or a pair's two."""
    if is_frame(table):
        sheet = Sheet.of_frame(table)
    else:
        sheet = read_sheet(Path(table), partial(_is_header, info, column))
    if not sheet.rows:
        return []
    names = [] if not column else [column] if column in sheet.header else column.split(",")
    columns = list(map(sheet.column, names)) or _likely_columns(sheet, info)
    cells = list(map(sheet.texts, columns))
    samples: Iterable[Any]
    if inference_part(info.task).takes_text:
        samples = cells[0] if len(cells) == 1 else zip(*cells, strict=True)
    else:
        samples = (_located(cell, sheet) for cell in cells[0])
    return [TableRow(own, sheet, *row) for own, row in zip(samples, sheet.rows, strict=True)]


def _is_header(info: Any, column: str | None, cells: list[str]) -> bool | None:
    part = inference_part(info.task)
    usual = part.text_headings(info) if part.takes_text else _FILE_HEADINGS
    named = [name for name in (column or "").split(",") if name and not name.isdecimal()]
    if not set(map(heading_key, [*usual, *named])).isdisjoint(map(heading_key, cells)):
        return True
    if part.takes_text:
        has_text = any(len(cell.split()) > _HEADING_WORDS for cell in cells)
        is_lone_text = len(cells) == 1 and not (cells[0].isascii() and cells[0].isidentifier())
        is_record = has_text or is_lone_text or any(map(str.isdecimal, cells))
    else:
        is_record = any(map(data_part(info.task).files.has_suffix, cells))
    return False if is_record else None


def _likely_columns(sheet: Sheet, info: Any) -> list[int]:
    part = inference_part(info.task)
    top = replace(sheet, rows=sheet.rows[:_JUDGED_ROWS])
    cells = [top.texts(column) for column in range(len(sheet.header))]
    try:
        return (part.text_columns if part.takes_text else _file_column)(sheet.header, cells, info)
    except UserError as question:
        raise UserError(f"{sheet.name}: {question} Say with --column, or column=.") from None


def _file_column(header: list[str], cells: list[list[str]], info: Any) -> list[int]:
    files = data_part(info.task).files
    found = [
        column
        for column, own in enumerate(cells)
        if sum(files.has_suffix(cell.strip()) for cell in own) > sum(map(bool, own)) / 2
    ]
    named = [column for column, own in enumerate(header) if heading_key(own) in _FILE_HEADINGS]
    found = [column for column in found if column in named] or found or named
    if len(found) != 1:
        shown = some([header[column] for column in found] or header, 12)
        raise UserError(f"of {shown}, which names the {files.noun}s?")
    return found


def _located(cell: str, sheet: Sheet) -> Path:
    """A path starts at the table's folder, or else at the current one."""
    written = Path(cell.strip().replace("\\", "/"))
    beside = sheet.path.parent / written if sheet.path else written
    return written if os.path.exists(written) and not os.path.exists(beside) else beside
