"""Rows of text cells: the common form that every format of label file is parsed into."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from paddleline.data.names import heading_key, some
from paddleline.errors import LineError, UserError

MAX_COLUMNS = 10_000
LIST_MARK = "\x1f"  # joins the items of a cell that the format itself holds as a list
STRAY_QUOTE = 'a quote (") is not closed where its field ends. Close it, or write "" for one.'
_DELIMITER_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_SCIENTIFIC = re.compile(r"-?\d(\.\d+)?[eE]\+0\d")  # as NumPy saves whole numbers too


class Row(NamedTuple):
    line: int
    cells: list[str]  # never ends in an empty cell

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Grid:
    rows: list[Row]
    form: str  # how the file was read, for the user
    class_names: dict[int, str] | None = None  # where the file declares its own
    guessed_encoding: str | None = None


def row_of(cells: list[str], filename: str, line: int) -> Row:
    cells = [_clean_cell(cell) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    if len(cells) > MAX_COLUMNS:
        raise LineError(filename, line, f"the row has over {MAX_COLUMNS:,} columns.")
    return Row(line, cells)


def _clean_cell(cell: str) -> str:
    cell = cell.strip("\0").strip()
    if "+" in cell and _SCIENTIFIC.fullmatch(cell) and float(cell).is_integer():
        return str(int(float(cell)))
    return cell


def separated_by(delimiter: str) -> str:
    """A `Grid.form`."""
    return f"separated by {_DELIMITER_NAMES.get(delimiter, delimiter)}"


def column_named(
    name: str, header: list[str], width: int, filename: str, error: type[UserError] = UserError
) -> int:
    """The column with this heading or, counted from 1, this number."""
    wanted = name.strip()
    if wanted in header:
        return header.index(wanted)
    keys = list(map(heading_key, header))
    if heading_key(wanted) in keys:
        return keys.index(heading_key(wanted))
    if wanted in map(str, range(1, width + 1)):
        return int(wanted) - 1
    known = some(list(filter(None, header)), 12) or f"1 to {width}"
    raise error(f"{filename} has no column {name}. Its columns are {known}.")
