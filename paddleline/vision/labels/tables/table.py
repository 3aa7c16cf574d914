"""Parses a label file into a table, finding its header and its image column from the content."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

from paddleline.data.names import heading_key, some
from paddleline.errors import LineError, UserError
from paddleline.labels.grid import Grid, Row, column_named
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.sources.source import Source
from paddleline.sources.text import guess_encoding
from paddleline.vision.labels.images import Images, plain_path
from paddleline.vision.labels.params import TableParams
from paddleline.vision.labels.tables.delimited import MAX_LINE, read_delimited
from paddleline.vision.labels.tables.records import read_json, read_json_lines
from paddleline.vision.labels.tables.workbook import read_workbook

MAX_BYTES = 10**9
TEXT_SUFFIXES = (".txt", ".csv", ".tsv")
_LINES_OF_JSON = (".jsonl", ".ndjson", ".manifest")
SUFFIXES = (*TEXT_SUFFIXES, ".lst", ".xlsx", ".json", *_LINES_OF_JSON)

_TOP_ROWS = 100
_SCREENED_PAST_BYTES = 20_000_000
_IMAGE_HEADING = re.compile("im(g|age)|file|path|photo|picture")
_ID_HEADING = re.compile("^id|id$|name")


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]  # empty where there is none
    rows: list[Row]
    image: int
    grid: Grid

    @cached_property
    def values(self) -> list[Counter[str]]:
        """By column: how often each value occurs."""
        return _count_values(self.rows)

    def heading(self, column: int) -> str:
        """The column's name in messages: its heading, or else its number."""
        heading = self.header[column] if column < len(self.header) else ""
        return heading or f"column {column + 1}"

    def key(self, column: int) -> str:
        return heading_key(self.header[column]) if column < len(self.header) else ""

    def column(self, name: str) -> int:
        return column_named(name, self.header, len(self.values), self.name)


def read_label_file(holder: Source, name: str) -> bytes:
    try:
        size = holder.size(name)
        if size > MAX_BYTES:
            raise UserError(f"{name} is past a label file's limit of {MAX_BYTES // 10**9} GB.")
        if size > _SCREENED_PAST_BYTES and not name.lower().endswith((".json", ".xlsx")):
            _refuse_endless_line(holder, name, size)
        return holder.read(name, size)
    except OSError as error:
        raise UserError(f"{holder.path / name}: {error.strerror or error}.") from None


def _refuse_endless_line(holder: Source, name: str, size: int) -> None:
    """Scan a large file block by block for an overlong line, before it is loaded whole."""
    block_bytes = 4 * MAX_LINE  # a character takes up to 4 bytes
    line = 1
    with holder.open(name) as file:
        for _ in range(size // block_bytes):
            block = file.read(block_bytes)
            breaks = block.count(b"\n") or block.count(b"\r")
            if not breaks:
                raise LineError(name, line, f"the line is over {MAX_LINE:,} characters long.")
            line += breaks


def decoded(data: bytes, name: str, encoding: str | None) -> tuple[str, str]:
    """Return the text and its encoding."""
    encoding = encoding or guess_encoding(data)
    try:
        return data.decode(encoding), encoding
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cause = f"the text is not {encoding}. Name its encoding with {setting('encoding')}."
        raise LineError(name, line, cause) from None


def parse_table(data: bytes, name: str, images: Images, params: TableParams) -> Table | None:
    """Return None for a file that names no images."""
    grid = _grid(data, name, images, params)
    if params.image_column:
        column = _named_image_column(grid, params.image_column, name)
        return _table(grid, name, column, images)
    return _infer_table(grid, name, images)


def _named_image_column(grid: Grid, column_name: str, filename: str) -> int:
    """The header is not known yet. Use the row that has this name, or else the first full row."""
    rows = [row.cells for row in grid.rows]
    header = next((cells for cells in rows if column_name in cells), None)
    if header is None:
        header = next((cells for cells in rows if len(cells) > 1), [])
    width = max(map(len, rows), default=0)
    return column_named(column_name, header, width, filename)


def _infer_table(grid: Grid, name: str, images: Images) -> Table | None:
    """Find the image column: one of file paths, or one of ids that match the images' names."""
    values = _count_values(grid.rows)
    matches = [sum(map(images.has_stem_of, column)) for column in values]
    path_counts = [sum(images.has_suffix(plain_path(cell)) for cell in column) for column in values]
    path_columns = [column for column, count in enumerate(path_counts) if count]

    def mostly_matches(column: int) -> bool:
        return matches[column] > min(len(values[column]) - 1, len(images.files)) / 2

    id_tables = []
    for column, count in enumerate(matches):
        if not count or column in path_columns:
            continue
        if mostly_matches(column) and count >= max(matches) / 2:
            table = _table(grid, name, column, images)
            if _has_ids(table):
                id_tables.append(table)

    ids_have_heading = any(table.header for table in id_tables)
    if path_columns and (any(map(mostly_matches, path_columns)) or not ids_have_heading):
        best = max(path_columns, key=lambda column: (matches[column], path_counts[column]))
        return _table(grid, name, best, images)
    return _likeliest(id_tables)


def _grid(data: bytes, name: str, images: Images, params: TableParams) -> Grid:
    if name.lower().endswith(".xlsx"):
        return read_workbook(data, name, images, params.sheet)
    text, encoding = decoded(data, name, params.encoding)
    grid = _text_grid(text, name, images, params.delimiter)
    is_guess = not (params.encoding or encoding.startswith("utf") or text.isascii())
    shown_encoding = "utf-8" if data.isascii() and not params.encoding else encoding
    form = f"{shown_encoding}, {grid.form}"
    return replace(grid, form=form, guessed_encoding=encoding if is_guess else None)


def _text_grid(text: str, name: str, images: Images, delimiter: str | None) -> Grid:
    if not name.lower().endswith((".json", *_LINES_OF_JSON)):
        return read_delimited(text, name, images, delimiter)
    if name.lower().endswith(".json") or text.lstrip("\ufeff \r\n").startswith("["):
        return read_json(text, name, images)
    return read_json_lines(text, name)


def _count_values(rows: list[Row]) -> list[Counter[str]]:
    width = max((len(row.cells) for row in rows), default=0)
    values: list[Counter[str]] = [Counter() for _ in range(width)]
    for row in rows:
        for column, cell in zip(values, row.cells, strict=False):
            if cell:
                column[cell] += 1
    return values


def _table(grid: Grid, name: str, image: int, images: Images) -> Table:
    """Split the grid into a header and records, given its image column."""
    start = _first_record(grid.rows, image, images)
    header = _header_in(grid.rows[:start])
    rows = [row for row in grid.rows[start:] if row.cells != header]
    if header and rows and _is_row_of_totals(rows[-1], image, images):
        rows.pop()
    # R and CelebA give the column of row names no heading.
    is_one_short = all(len(row.cells) == len(header) + 1 for row in rows)
    if header and is_one_short and not _IMAGE_HEADING.search(heading_key(header[0])):
        header = ["", *header]
    return Table(name, header, rows, image, grid)


def _header_in(rows: list[Row]) -> list[str]:
    """The last row with several cells, passing over rows of units such as `(mm)` if possible."""
    candidates = [row.cells for row in reversed(rows) if sum(map(bool, row.cells)) > 1]
    return min(candidates, key=_is_row_of_units, default=[])


def _is_row_of_totals(row: Row, image: int, images: Images) -> bool:
    return heading_key(row.cells[0]) in ("total", "sum") and not images.is_named_by(row.cell(image))


def _is_row_of_units(cells: list[str]) -> bool:
    return all(not cell[:1].isalnum() for cell in cells)


def _first_record(rows: list[Row], image: int, images: Images) -> int:
    """The index of the first row of data, below any title and header."""
    cells = [plain_path(row.cell(image)) for row in rows[:_TOP_ROWS]]
    paths = [index for index, cell in enumerate(cells) if images.has_suffix(cell)]
    if len(paths) >= len(cells) / 2 and paths:
        return paths[0]
    named = (index for index, row in enumerate(rows) if images.is_named_by(row.cell(image)))
    start = next(named, len(rows))
    if start == len(rows) or images.has_suffix(rows[start].cell(image)):
        return start
    # Above the first id that is found, there may be ids of missing images.
    seen = {(column, cell) for row in rows[start:] for column, cell in enumerate(row.cells) if cell}
    for row in reversed(rows[:start]):
        has_id = re.search(r"\d\d", row.cell(image))
        shares_a_value = not seen.isdisjoint(enumerate(row.cells))
        if len(row.cells) < 2 or not (has_id or shares_a_value):
            break
        start -= 1
    return start


def _has_ids(table: Table) -> bool:
    """Whether the image column plausibly holds image ids.

    Any column of numbers matches images called 1.jpg and 2.jpg, so its heading has to agree.
    """
    key = table.key(table.image)
    if not table.header or _IMAGE_HEADING.search(key) or _ID_HEADING.search(key):
        return True
    return not all(map(str.isdecimal, table.values[table.image]))


def _likeliest(tables: list[Table]) -> Table | None:
    for heading in (_IMAGE_HEADING, re.compile("^id$")):
        tables = [table for table in tables if heading.search(table.key(table.image))] or tables
    if len(tables) > 1 and tables[0].header:
        names = some([table.heading(table.image) for table in tables])
        raise Unclear(
            f"{tables[0].name}: {names} could each name the files. "
            f"Choose one with {setting('image_column')}."
        )
    return tables[0] if tables else None
