"""What a table is about, which tells the reader what to look for."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from paddleline.data.names import heading_key
from paddleline.errors import LineError
from paddleline.labels.tables.rows import Grid, Row
from paddleline.sources.text import tidy

Record = dict[str, Any]

WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:[.,]0+)?")


class Subject:
    """As it stands, that is any table with a header, whose values are to stay as they are."""

    max_line = 10**7
    delimiters = "\t,;|"  # in order of preference
    label_headings: tuple[str, ...] = ()  # sure ones, in order of preference
    is_labelled = False  # if so, a title or a row of totals cannot be a record

    def __init__(
        self,
        headings: Iterable[str] = (),
        may_be_header: Callable[[list[str]], bool] = lambda cells: True,
    ) -> None:
        """Any of `headings` marks the header. A first row with none is judged by its cells."""
        self.headings = set(map(heading_key, headings))
        self.may_be_header = may_be_header

    def cleaned(self, line: str) -> str:
        return line

    def merit(self, lines: list[str], delimiter: str) -> tuple[Any, ...]:
        """Of a delimiter. Of equals, the one that gives the most rows of one width is taken."""
        return ()

    def grid(self, top: list[str], lines: Iterator[str], name: str, delimiter: str) -> Grid | None:
        """Of lines in a form of the subject's own, which those at the `top` show."""
        return None

    def is_row(self, cells: list[str]) -> bool:
        """Whether a line within quotes is surely a row of its own, which a stray quote took in."""
        return False

    def fills(self, sheet: list[Row]) -> int:
        """How surely a sheet is the table. 0 if it cannot be."""
        is_headed = any(self.known_headings(row) for row in sheet[:20])
        is_table = sum(len(row.cells) > 1 for row in sheet) > 1
        return 1 + (len(sheet) > 1) + is_table + 3 * (is_headed and len(sheet) > 1)

    def records(self, document: Record) -> list[Any] | None:
        """Those in a JSON object, if it has a form that only this subject knows."""
        return None

    def flattened(self, record: Any) -> Iterator[Record]:
        """The rows that a JSON value stands for."""
        yield record if isinstance(record, dict) else {"text": record}

    def bad_line(self, error: LineError) -> None:
        """Of JSON Lines."""
        raise error

    def known_headings(self, row: Row) -> int:
        return len(self.headings.intersection(map(heading_key, row.cells)))

    def are_row_names(self, header: list[str], cells: list[str]) -> bool:
        """Of the first cells of rows that each have one more than the header."""
        return all(map(str.isdecimal, cells))

    def class_name(self, cell: str) -> str:
        """`3.0` from a spreadsheet is 3."""
        cell = tidy(cell)
        number = WHOLE_NUMBER.fullmatch(cell)
        return number[1] if number else cell
