"""Rows of cells: what every format of table is parsed into."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from paddleline.errors import LineError
from paddleline.spreadsheet import from_text

MAX_COLUMNS = 10_000
_SCIENTIFIC = re.compile(r"-?\d(\.\d+)?[eE]\+0\d")  # as NumPy saves whole numbers too
_NAME_KEYS = ("class-name", "label", "name", "displayName")


class Row(NamedTuple):
    line: int  # or its place, in a format without lines
    cells: list[str]  # trimmed, and never ending in an empty one
    values: Sequence[Any] = ()  # as the file has them

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass
class Grid:
    """A file's rows, before it is known where its header is."""

    form: str  # how it was read, for the user
    rows: Iterator[Row]
    keys: list[str] | None = None  # if the format names its columns. A later row may add one.
    class_names: dict[int, str] = field(default_factory=dict)  # if the file declares its own


def row_of(values: Sequence[Any], filename: str, line: int) -> Row:
    cells = [_trimmed(value if type(value) is str else cell_text(value)) for value in values]
    while cells and not cells[-1]:
        cells.pop()
    if len(cells) > MAX_COLUMNS:
        raise LineError(filename, line, f"the row has over {MAX_COLUMNS:,} columns.")
    return Row(line, cells, values)


def cell_text(value: Any) -> str:
    """What is still nested once it is `simplified` is written as JSON."""
    value = simplified(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None or isinstance(value, bytes) else str(value)


def simplified(value: Any) -> Any:
    """A label or a list of labels, if that is what a tool has wrapped up in `value`."""
    if isinstance(value, dict):
        if all(isinstance(own, int | float) and 0 <= own <= 1 for own in value.values()):
            return [name for name, score in value.items() if score > 0.5]  # spaCy's `cats`
        if not {"start", "start_offset", "x", "points", "bbox"}.isdisjoint(value):
            return value
        if len(value) == 1:  # as {"choices": ["a", "b"]}
            return simplified(*value.values())
        return next((value[key] for key in _NAME_KEYS if value.get(key)), value)
    if isinstance(value, list):
        return ["/".join(item) if _is_path(item) else simplified(item) for item in value]
    return value


def unpacked(cell: Any) -> Any:
    """The list or the record in a cell, as JSON or Python wrote it there. Any other is returned."""
    if isinstance(cell, str) and cell.strip()[:1] + cell.strip()[-1:] in ("[]", "{}"):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        faults = ValueError, SyntaxError, TypeError, MemoryError, RecursionError
        with suppress(*faults), warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(re.sub(r"(?<=[^\s,\[]['\"])\s+(?=['\"])", ", ", cell.strip()))
    return cell


def _is_path(item: Any) -> bool:
    """In a taxonomy."""
    return isinstance(item, list) and all(isinstance(part, str) for part in item)


def _trimmed(cell: str) -> str:
    cell = cell.strip("\0").strip()
    if cell.startswith("'"):  # which keeps a spreadsheet from running it
        return from_text(cell)
    if "+" in cell and _SCIENTIFIC.fullmatch(cell) and float(cell).is_integer():
        return str(int(float(cell)))
    return cell
