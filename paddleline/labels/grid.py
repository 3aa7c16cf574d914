"""Rows of text cells: the common form that every format of label file is parsed into."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from paddleline.errors import LineError

MAX_COLUMNS = 10_000
LIST_MARK = "\x1f"  # joins the items of a cell that the format itself holds as a list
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


def heading_key(heading: str) -> str:
    """Headings are compared without case or punctuation."""
    return re.sub(r"[\W_]", "", heading.casefold())
