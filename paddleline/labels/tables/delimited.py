"""CSV and TSV. A cell may hold delimiters, quotes and line breaks."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from paddleline.errors import LineError
from paddleline.labels.files import MAX_BYTES
from paddleline.labels.tables.rows import Grid, row_of
from paddleline.labels.tables.subject import Subject

_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_STRAY_QUOTE = 'a quote (") is not closed where its field ends. Close it, or write "" for one.'
_JUDGED_FOR_QUOTES = 20_000

Cells = tuple[int, list[str]]  # after the number of their first line


csv.field_size_limit(MAX_BYTES)


def delimited_grid(lines: Iterator[str], name: str, subject: Subject, delimiter: str) -> Grid:
    found = _cells(map(subject.cleaned, lines), name, delimiter, subject)
    rows = (row_of(cells, name, line) for line, cells in found)
    return Grid(f"separated by {_NAMES.get(delimiter, delimiter)}", (r for r in rows if r.cells))


def likeliest_delimiter(lines: list[str], subject: Subject) -> str:
    lines = list(filter(None, map(subject.cleaned, lines)))
    if lines and lines[0].isidentifier() and lines[0].casefold() in subject.headings:
        return "\t"  # under a lone heading, a comma is part of a text

    def merit(delimiter: str) -> tuple[Any, ...]:
        quoting: Any = csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL
        rows = csv.reader(lines, delimiter=delimiter, quoting=quoting)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return subject.merit(lines, delimiter), max(widths.values(), default=0)

    return max(subject.delimiters, key=merit)


def _cells(lines: Iterator[str], name: str, delimiter: str, subject: Subject) -> Iterator[Cells]:
    """Many TSV files know no quoting. Whether one does shows only from its first quote on."""
    if delimiter != "\t":
        yield from _parsed(lines, 1, name, delimiter, subject)
        return
    for number, line in enumerate(lines, 1):
        if line.startswith('"') or '\t"' in line:
            ahead = [line, *islice(lines, _JUDGED_FOR_QUOTES)]
            rest = chain(ahead, lines)
            if _is_quoted(ahead, subject):
                yield from _parsed(rest, number, name, delimiter, subject)
            else:
                yield from enumerate((own.split("\t") for own in rest), number)
            return
        yield number, line.split("\t")


def _is_quoted(lines: list[str], subject: Subject) -> bool:
    try:
        rows = list(_parsed(lines, 1, "", "\t", subject))
    except LineError as error:
        return (error.line or 0) > 0.9 * _JUDGED_FOR_QUOTES  # the last cell may only be cut off
    return not any("\t" in cell and "\n" in cell for _, cells in rows for cell in cells)


def _parsed(
    lines: Iterable[str], first: int, name: str, delimiter: str, subject: Subject
) -> Iterator[Cells]:
    whole = (f"{line}\n" for line in lines)
    reader = csv.reader(whole, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = first
    try:
        for cells in reader:
            following = first + reader.line_num
            if following > number + 1:
                within = (line for cell in cells for line in cell.split("\n")[1:])
                if any(subject.is_row(line.split(delimiter)) for line in within):
                    raise csv.Error
            yield number, cells
            number = following
    except csv.Error:
        raise LineError(name, number, _STRAY_QUOTE) from None
