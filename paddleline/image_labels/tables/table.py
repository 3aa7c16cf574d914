"""Finds the column of a table that names the images, and from that its header."""

import re
from dataclasses import replace
from itertools import chain, islice

from paddleline.image_labels.images import Images, plain_path
from paddleline.image_labels.params import TableParams
from paddleline.image_labels.tables.subject import IMAGE_HEADING, ImageSubject
from paddleline.labels.files import LabelFile
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.labels.tables.columns import owner_column
from paddleline.labels.tables.rows import Row
from paddleline.labels.tables.table import HEAD_ROWS, Table, count_values, read_grid, table_of

_TOP_ROWS = 100
_ID_HEADING = re.compile("^id|id$|name")


def image_table(file: LabelFile, images: Images, params: TableParams) -> Table | None:
    """With all its rows. None for a file that names no images."""
    subject = ImageSubject(images)
    grid = read_grid(file, subject, params)
    top = list(islice(grid.rows, HEAD_ROWS))
    if not params.image_column and not any(images.is_named_by(c) for row in top for c in row.cells):
        return None
    rows = [Row(line, cells) for line, cells, _ in chain(top, grid.rows) if cells]
    if not file.has_suffix(".xlsx", ".parquet"):
        grid.form = f"{file.encoding or 'utf-8'}, {grid.form}"

    def with_images_in(column: int) -> Table:
        own = replace(grid, rows=iter(rows))
        table = table_of(own, file.name, subject, lambda top: _header_in(top, column, images))
        return replace(table, rows=list(table.stream()), samples=[column])

    if params.image_column:  # the header is not known yet
        full = [row.cells for row in rows if len(row.cells) > 1]
        header = grid.keys or max(full, key=lambda own: params.image_column in own, default=[])
        return with_images_in(
            Table(file.name, subject, grid, header, rows).column(params.image_column)
        )

    values = count_values(rows)
    matches = [sum(map(images.has_stem_of, column)) for column in values]
    paths = [sum(images.has_suffix(plain_path(cell)) for cell in column) for column in values]

    def mostly_matches(column: int) -> bool:
        return matches[column] > min(len(values[column]) - 1, len(images.files)) / 2

    of_paths = [column for column, count in enumerate(paths) if count]
    of_ids = [c for c, count in enumerate(matches) if count >= max(1, max(matches) / 2)]
    tables = [with_images_in(c) for c in of_ids if mostly_matches(c) and not paths[c]]
    tables = list(filter(_has_ids, tables))
    if of_paths and (any(map(mostly_matches, of_paths)) or not any(t.header for t in tables)):
        return with_images_in(max(of_paths, key=lambda column: (matches[column], paths[column])))
    return _likeliest(tables)


def group_column(
    table: Table, params: TableParams, taken: list[int | None], labels: list[int]
) -> int | None:
    """An image may have several rows, which must agree in it."""
    named = table.with_key(["group", "groupid"], table.filled())
    if named is not None and not params.group_column:
        return named
    images = list({row.cell(table.sample): row for row in table.rows}.values())

    def is_the_images(column: int) -> bool:
        return len({(r.cell(table.sample), r.cell(column)) for r in table.rows}) == len(images)

    others = [column for column in table.filled() if column not in taken and table.key(column)]
    if len(images) < len(table.rows):
        others = list(filter(is_the_images, others))
    return owner_column(table, images, others, labels, params)


def _header_in(rows: list[Row], image: int, images: Images) -> tuple[list[str], int]:
    """The last row with several cells above the first record, other than a row of units."""
    start = _first_record(rows, image, images)
    above = [row.cells for row in reversed(rows[:start]) if sum(map(bool, row.cells)) > 1]
    return min(above, key=lambda own: not any(c[:1].isalnum() for c in own), default=[]), start


def _first_record(rows: list[Row], image: int, images: Images) -> int:
    cells = [plain_path(row.cell(image)) for row in rows[:_TOP_ROWS]]
    paths = [index for index, cell in enumerate(cells) if images.has_suffix(cell)]
    if len(paths) >= len(cells) / 2 and paths:
        return paths[0]
    named = (index for index, row in enumerate(rows) if images.is_named_by(row.cell(image)))
    start = next(named, len(rows))
    if start < len(rows) and images.has_suffix(rows[start].cell(image)):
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
    """Any column of numbers matches images called 1.jpg and 2.jpg, so its heading has to agree."""
    key = table.key(table.sample)
    if not table.header or IMAGE_HEADING.search(key) or _ID_HEADING.search(key):
        return True
    return not all(map(str.isdecimal, table.values[table.sample]))


def _likeliest(tables: list[Table]) -> Table | None:
    for heading in (IMAGE_HEADING, re.compile("^id$")):
        tables = [table for table in tables if heading.search(table.key(table.sample))] or tables
    if len(tables) > 1 and tables[0].header:
        names = tables[0].headings(table.sample for table in tables)
        raise Unclear(
            f"{tables[0].name}: {names} could each name the files. "
            f"Choose one with {setting('image_column')}."
        )
    return tables[0] if tables else None
