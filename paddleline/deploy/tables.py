"""Table in, table out: each row holds a sample, and gets one answer."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import tee
from pathlib import Path
from typing import Any, NamedTuple

from paddleline.data.cache import data_part
from paddleline.data.names import heading_key, some
from paddleline.deploy.part import inference_part
from paddleline.deploy.predictor import Prediction, Predictor
from paddleline.errors import BadInput, UserError
from paddleline.labels.files import LabelFile
from paddleline.labels.tables.frames import frame_table, is_frame
from paddleline.labels.tables.rows import cell_text
from paddleline.labels.tables.subject import Subject
from paddleline.labels.tables.table import TABLE_SUFFIXES, Table, read_table
from paddleline.sources.source import Folder

_FILE_HEADINGS = "file filename filepath path image imagepath img photo video clip".split()
_JUDGED_ROWS = 200
_HEADING_WORDS = 3


class TableRow(NamedTuple):
    sample: Any
    path: Path | None  # None for a data frame
    header: list[str]
    line: int
    values: list[Any]

    @property
    def place(self) -> str:
        return f"{self.path or 'the data frame'}:{self.line}"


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
        samples = self.rows_of(images) if self.is_table(images) else images
        return super().stream(samples, top, min_score, slices)

    def one_each(
        self,
        images: Iterable[Any],
        top: int = 5,
        min_score: float | None = None,
        slices: int | None = None,
    ) -> Iterator[Prediction | BadInput]:
        given, own = tee(images)
        samples = (row.sample if isinstance(row, TableRow) else row for row in own)
        results = super().one_each(samples, top, min_score, slices)
        for row, result in zip(given, results, strict=True):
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
        row = dict(zip(sample.header, sample.values, strict=True))
        path = sample.path
        return own | {"file": own["file"] or (path and str(path)), "line": sample.line, "row": row}

    def is_table(self, given: object) -> bool:
        is_path = isinstance(given, Path) or (isinstance(given, str) and not self.part.takes_text)
        return is_frame(given) or (is_path and str(given).lower().endswith(TABLE_SUFFIXES))

    def rows_of(self, table: Any, column: str | None = None) -> list[TableRow]:
        return table_rows(table, self.info, column)


def table_rows(given: Any, info: Any, column: str | None = None) -> list[TableRow]:
    """Of a file or a data frame. `column` names the samples' own, or a pair's two."""
    path = None if is_frame(given) else Path(given)
    if path:
        file = LabelFile(Folder(path.parent), path.name)
        table = read_table(file, _subject(info, column))
    else:
        table = frame_table(given)
    rows = list(table.checked())
    if not rows:
        return []
    width = len(table.header) or max(len(row.cells) for row in rows)
    header = [table.header[c] if table.header else table.heading(c) for c in range(width)]
    values = [[*row.values, *[None] * width][:width] for row in rows]
    columns = table.columns(column) if column else _likely_columns(table, header, info)
    cells = [[cell_text(own[column]) for own in values] for column in columns]
    samples: Iterable[Any]
    if inference_part(info.task).takes_text:
        samples = cells[0] if len(cells) == 1 else zip(*cells, strict=True)
    else:
        samples = (_located(cell, path) for cell in cells[0])
    found = zip(samples, rows, values, strict=True)
    return [TableRow(sample, path, header, row.line, own) for sample, row, own in found]


def _subject(info: Any, column: str | None) -> Subject:
    part = inference_part(info.task)
    usual = part.text_headings(info) if part.takes_text else _FILE_HEADINGS
    named = [name for name in (column or "").split(",") if name and not name.isdecimal()]
    return Subject([*usual, *named], partial(_may_be_header, info))


def _may_be_header(info: Any, cells: list[str]) -> bool:
    part = inference_part(info.task)
    if part.takes_text:
        has_text = any(len(cell.split()) > _HEADING_WORDS for cell in cells)
        is_lone_text = len(cells) == 1 and not (cells[0].isascii() and cells[0].isidentifier())
        is_record = has_text or is_lone_text or any(map(str.isdecimal, cells))
    else:
        is_record = any(map(data_part(info.task).files.has_suffix, cells))
    return not is_record


def _likely_columns(table: Table, header: list[str], info: Any) -> list[int]:
    part = inference_part(info.task)
    cells = [[row.cell(c) for row in table.rows[:_JUDGED_ROWS]] for c in range(len(header))]
    try:
        return (part.text_columns if part.takes_text else _file_column)(header, cells, info)
    except UserError as question:
        raise UserError(f"{table.name}: {question} Say with --column, or column=.") from None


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


def _located(cell: str, table: Path | None) -> Path:
    """A path starts at the table's folder, or else at the current one."""
    written = Path(cell.strip().replace("\\", "/"))
    beside = table.parent / written if table else written
    return written if os.path.exists(written) and not os.path.exists(beside) else beside
