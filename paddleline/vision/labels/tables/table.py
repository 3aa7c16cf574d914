"""A file's rows with their header and their column of images, which is known by its content."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

from paddleline.errors import LineError, UserError
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.sources.source import Source
from paddleline.sources.text import guess_encoding, some
from paddleline.vision.images.files import has_image_suffix
from paddleline.vision.labels.images import Images, plain_path
from paddleline.vision.labels.params import ReadingParams
from paddleline.vision.labels.tables.delimited import MAX_LINE, read_delimited
from paddleline.vision.labels.tables.grid import Grid, Row, heading_key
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
        """For a message."""
        return (self.header[column : column + 1] or [""])[0] or f"column {column + 1}"

    def key(self, column: int) -> str:
        return heading_key(self.header[column]) if column < len(self.header) else ""

    def column(self, name: str) -> int:
        """The column with this heading or, counted from 1, this number."""
        return _column_named(name, self.header, len(self.values), self.name)


def read_label_file(holder: Source, name: str) -> bytes:
    try:
        if (size := holder.size(name)) > MAX_BYTES:
            raise UserError(f"{name} is past a label file's limit of {MAX_BYTES // 10**9} GB.")
        if size > _SCREENED_PAST_BYTES and not name.lower().endswith((".json", ".xlsx")):
            _refuse_endless_line(holder, name, size)
        return holder.read(name, size)
    except OSError as error:
        raise UserError(f"{holder.path / name}: {error.strerror or error}.") from None


def _refuse_endless_line(holder: Source, name: str, size: int) -> None:
    """Look before a large file is held in memory."""
    line, block_bytes = 1, 4 * MAX_LINE  # a character takes up to 4 bytes
    with holder.open(name) as file:
        for _ in range(size // block_bytes):
            block = file.read(block_bytes)
            if not (breaks := block.count(b"\n") or block.count(b"\r")):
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


def parse_table(data: bytes, name: str, images: Images, params: ReadingParams) -> Table | None:
    """Return None for a file that names no images."""
    grid = _grid(data, name, images, params)
    if params.image_column:
        first = next((row.cells for row in grid.rows if len(row.cells) > 1), [])
        named = (row.cells for row in grid.rows if params.image_column in row.cells)
        width = max((len(row.cells) for row in grid.rows), default=0)
        return _table(
            grid, name, _column_named(params.image_column, next(named, first), width, name), images
        )
    values = _count_values(grid.rows)
    found = [sum(map(images.has_stem_of, column)) for column in values]
    suffixed = [sum(has_image_suffix(plain_path(cell)) for cell in column) for column in values]

    def finds_most(column: int) -> bool:
        return found[column] > min(len(values[column]) - 1, len(images.files)) / 2

    paths = [column for column, count in enumerate(suffixed) if count]
    ids = [column for column, count in enumerate(found) if count and column not in paths]
    tables = [
        table
        for column in filter(finds_most, ids)
        if found[column] >= max(found) / 2 and _has_ids(table := _table(grid, name, column, images))
    ]
    if paths and (any(map(finds_most, paths)) or not any(table.header for table in tables)):
        return _table(grid, name, max(paths, key=lambda c: (found[c], suffixed[c])), images)
    return _likeliest(tables)


def _grid(data: bytes, name: str, images: Images, params: ReadingParams) -> Grid:
    if name.lower().endswith(".xlsx"):
        return read_workbook(data, name, images, params.sheet)
    text, encoding = decoded(data, name, params.encoding)
    is_json = name.lower().endswith((".json", *_LINES_OF_JSON))
    if is_json and (name.lower().endswith(".json") or text.lstrip("\ufeff \r\n").startswith("[")):
        grid = read_json(text, name, images)
    elif is_json:
        grid = read_json_lines(text, name)
    else:
        grid = read_delimited(text, name, images, params.delimiter)
    is_guess = not (params.encoding or encoding.startswith("utf") or text.isascii())
    form = f"{encoding if params.encoding or not data.isascii() else 'utf-8'}, {grid.form}"
    return replace(grid, form=form, guessed_encoding=encoding if is_guess else None)


def _count_values(rows: list[Row]) -> list[Counter[str]]:
    width = max((len(row.cells) for row in rows), default=0)
    values: list[Counter[str]] = [Counter() for _ in range(width)]
    for row in rows:
        for column, cell in zip(values, row.cells, strict=False):
            if cell:
                column[cell] += 1
    return values


def _table(grid: Grid, name: str, image: int, images: Images) -> Table:
    rows = grid.rows
    start = _first_record(rows, image, images)
    above = [row.cells for row in reversed(rows[:start]) if sum(map(bool, row.cells)) > 1]
    header = min(above, key=_is_row_of_units, default=[])
    rows = [row for row in rows[start:] if row.cells != header]
    if header and rows and heading_key(rows[-1].cells[0]) in ("total", "sum"):
        rows = rows if images.is_named_by(rows[-1].cell(image)) else rows[:-1]
    # R and CelebA give the column of row names no heading.
    is_one_short = all(len(row.cells) == len(header) + 1 for row in rows)
    if header and is_one_short and not _IMAGE_HEADING.search(heading_key(header[0])):
        header = ["", *header]
    return Table(name, header, rows, image, grid)


def _is_row_of_units(cells: list[str]) -> bool:
    return all(not cell[:1].isalnum() for cell in cells)


def _first_record(rows: list[Row], image: int, images: Images) -> int:
    cells = [plain_path(row.cell(image)) for row in rows[:_TOP_ROWS]]
    paths = [index for index, cell in enumerate(cells) if has_image_suffix(cell)]
    if len(paths) >= len(cells) / 2 and paths:
        return paths[0]
    named = (index for index, row in enumerate(rows) if images.is_named_by(row.cell(image)))
    start = next(named, len(rows))
    if start == len(rows) or has_image_suffix(rows[start].cell(image)):
        return start
    # Above the first id that is found, there may be ids of missing images.
    seen = {(column, cell) for row in rows[start:] for column, cell in enumerate(row.cells) if cell}
    while start and len((above := rows[start - 1]).cells) > 1:
        if not re.search(r"\d\d", above.cell(image)) and seen.isdisjoint(enumerate(above.cells)):
            break
        start -= 1
    return start


def _has_ids(table: Table) -> bool:
    """Any column of numbers matches images called 1.jpg and 2.jpg, so a heading has to agree."""
    key, ids = table.key(table.image), table.values[table.image]
    is_named = _IMAGE_HEADING.search(key) or _ID_HEADING.search(key)
    return bool(not table.header or is_named or not all(map(str.isdecimal, ids)))


def _likeliest(tables: list[Table]) -> Table | None:
    for heading in (_IMAGE_HEADING, re.compile("^id$")):
        tables = [table for table in tables if heading.search(table.key(table.image))] or tables
    if len(tables) > 1 and tables[0].header:
        names = some([table.heading(table.image) for table in tables])
        raise Unclear(
            f"{tables[0].name}: {names} could each name the images. "
            f"Choose one with {setting('image_column')}."
        )
    return tables[0] if tables else None


def _column_named(name: str, header: list[str], width: int, filename: str) -> int:
    for matches in (str.__eq__, lambda a, b: heading_key(a) == heading_key(b)):
        if found := [i for i, heading in enumerate(header) if matches(heading, name.strip())]:
            return found[0]
    if name.strip() in map(str, range(1, width + 1)):
        return int(name) - 1
    known = some(list(filter(None, header)), 12) or f"1 to {width}"
    raise UserError(f"{filename} has no column {name}. Its columns are {known}.")
