"""Parses one label file: a PaddleClas list, a CSV or a TSV, however it was saved.

The column of image paths is known by its content, and so is the separator: it is the one that
sets an image path apart on the most lines. A header is needed only to choose among several others.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from paddleline.data.filenames import IMAGE_SUFFIXES, Split, has_image_suffix, split_named
from paddleline.data.listing import Entry
from paddleline.data.text import tidy
from paddleline.errors import LineError, UserError

MAX_LINE = 100_000
_SAMPLE_LINES = 200

# In order of preference, compared without case or punctuation.
_LABEL_HEADERS = """label labels classname labelname class category tags target
    classid labelid""".split()
_SPLIT_HEADERS = ["split", "set", "subset", "partition"]
_GROUP_HEADERS = ["group", "groupid"]

_SUFFIX = "|".join(map(re.escape, IMAGE_SUFFIXES))
_PATH_THEN_REST = re.compile(rf"""["']?(.+?(?:{_SUFFIX}))["']?(?:\s+(.*))?""", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"\+?(-?\d{1,18})(?:[.,]0+)?")
_FLAGS = re.compile(r"[01](?:\s*[,\s]\s*[01])+")
# A spreadsheet quotes a cell that holds a line break, so its row goes on past that.
_QUOTED_CELL = r'(?<![^\t;,|\n])"(?:[^"]++|"")*+"(?![^\t;,|\n])'
_LINE = re.compile(rf'(?:[^"\n]++|{_QUOTED_CELL}|")*+\n?')
_NOT_DATA = ("# ", "```")

Cells = list[str]


@dataclass(frozen=True)
class LabelTable:
    entries: list[Entry]  # paths as written; no labels where a line gives none
    multi_label: bool
    flag_names: list[str] | None = None  # the classes, where each has a 0/1 flag of its own


@dataclass(frozen=True)
class _Columns:
    path: int
    labels: list[int]
    split: int | None
    group: int | None


def numbered_lines(text: str, filename: str) -> Iterator[tuple[int, str]]:
    """The lines that hold anything. A spreadsheet saves an empty row as a run of separators."""
    number = 1
    for row in _LINE.findall(re.sub(r"\r\n?", "\n", text)):
        if len(line := row.removesuffix("\n").replace("\n", " ").strip("\ufeff\0")) > MAX_LINE:
            raise LineError(filename, number, f"the line is over {MAX_LINE:,} characters long.")
        if line.strip(' \t,;|"\x1a\xa0') and not line.startswith(_NOT_DATA):
            yield number, line
        number += row.count("\n")


def plain_label(cell: str) -> str:
    """`3.0` from a spreadsheet is 3."""
    number = _WHOLE_NUMBER.fullmatch(cell)
    return str(int(number[1])) if number else tidy(cell)


def parse_label_table(text: str, filename: str) -> LabelTable:
    lines = list(numbered_lines(text, filename))
    sample = [line for _, line in lines[:_SAMPLE_LINES]]
    split = max(_SPLITTERS, key=lambda s: sum(_is_record(s(line)) for line in sample))
    rows = [(number, split(line)) for number, line in lines]
    start = next((i for i, (_, cells) in enumerate(rows) if _is_record(cells)), None)
    if start is None:
        raise UserError(f"{filename}: no line holds an image path and a label, like `cat/1.jpg 0`.")
    while start and any(map(has_image_suffix, rows[start - 1][1])):  # an image without its label
        start -= 1
    header = next((cells for _, cells in reversed(rows[:start]) if sum(map(bool, cells)) > 1), [])
    rows = [(number, cells) for number, cells in rows[start:] if cells != header]
    width = max(len(cells) for _, cells in rows)
    for _, cells in rows:
        cells.extend([""] * (width - len(cells)))

    columns = _find_columns([cells for _, cells in rows], header, filename)
    if header:
        _refuse_stray_cells(rows, header, filename)
    values = [",".join(cells[i] for i in columns.labels) for _, cells in rows]
    names = [tidy(header[i]) for i in columns.labels] if header and columns.labels[1:] else None
    lists = bool(header) and _key(header[columns.labels[0]]) in ("labels", "tags")
    read_labels, flag_names = _label_reader(rows, values, names, lists, filename)

    entries = [
        Entry(
            file=cells[columns.path],
            labels=read_labels(value),
            split=_split_of(cells, columns.split, filename, number),
            group=None if columns.group is None else cells[columns.group] or None,
            listed_in=filename,
            line=number,
        )
        for (number, cells), value in zip(rows, values, strict=True)
    ]
    return LabelTable(entries, any(len(entry.labels) > 1 for entry in entries), flag_names)


def _split_on(delimiter: str, line: str) -> Cells:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _split_after_path(line: str) -> Cells:
    """Spaces separate the fields, but may also stand in the path and in a class name."""
    line = line.strip()
    if not (match := _PATH_THEN_REST.fullmatch(line)):
        return line.rsplit(maxsplit=1)
    rest = match[2] or ""
    words = rest.split()
    if _FLAGS.fullmatch(rest) and len(words) != 2:
        words = [rest]
    elif not all(map(_WHOLE_NUMBER.fullmatch, words)):
        words = rest.rsplit(maxsplit=1) if len(words) > 1 and split_named(words[-1]) else [rest]
    return [match[1], *(word.strip("\"'") for word in words)]


_SPLITTERS: list[Callable[[str], Cells]] = [
    *(partial(_split_on, delimiter) for delimiter in "\t;,|"),
    _split_after_path,
    partial(_split_on, " "),
]


def _is_record(cells: Cells) -> bool:
    return sum(map(bool, cells)) > 1 and any(map(has_image_suffix, cells))


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _find_columns(rows: list[Cells], header: Cells, filename: str) -> _Columns:
    votes = Counter(i for cells in rows for i, cell in enumerate(cells) if has_image_suffix(cell))
    path = votes.most_common(1)[0][0]
    others = [i for i in range(len(rows[0])) if i != path and any(cells[i] for cells in rows)]
    headings = {_key(header[i]): i for i in reversed(others) if i < len(header)}

    def headed(choices: list[str]) -> int | None:
        return next((headings[choice] for choice in choices if choice in headings), None)

    label, split, group = headed(_LABEL_HEADERS), headed(_SPLIT_HEADERS), headed(_GROUP_HEADERS)
    if split is None and len(others) > 1:
        named = (i for i in others if all(split_named(cells[i]) for cells in rows if cells[i]))
        split = next((i for i in named if i != label), None)
    if label is not None:
        return _Columns(path, [label], split, group)

    others = [i for i in others if i not in (split, group)]
    if header:  # an unnamed column is a row number, or a stray cell
        others = [i for i in others if i < len(header) and header[i]] or others
    flags = all(plain_label(cells[i]) in ("0", "1") for cells in rows for i in others)
    after = [i for i in others if i > path]
    if len(others) == 1 or (flags and len(others) > (1 if header else 2)):
        return _Columns(path, others, split, group)
    if not header and others == [0, 1, 2] and path == 3:  # LogoDataset: id, class, superclass, path
        return _Columns(path, [1], split, group)
    if not header and len(after) == 2 and split is not None:  # path, label, split, group
        return _Columns(path, after[:1], split, after[1])
    ids = len(after) == 2 and all(cells[after[1]].isdecimal() for cells in rows)
    if not header and (len(after) == 1 or ids):  # retrieval lists end in an image id
        return _Columns(path, after[:1], split, group)
    raise UserError(
        f"{filename}: cannot tell which column holds the label. "
        "Give the file a header row, and call that column `label`."
    )


def _refuse_stray_cells(rows: list[tuple[int, Cells]], header: Cells, filename: str) -> None:
    for number, cells in rows:
        if any(cells[len(header) :]):
            raise LineError(
                filename,
                number,
                "the line has more fields than the header. "
                "Put quotes around a field that contains the separator.",
            )


def _label_reader(
    rows: list[tuple[int, Cells]],
    values: list[str],
    names: list[str] | None,
    lists: bool,
    filename: str,
) -> tuple[Callable[[str], tuple[str, ...]], list[str] | None]:
    """How to read the label cells, and the class names if they are 0/1 flags."""

    def parts(value: str, separators: str) -> list[str]:
        return [plain_label(part.strip()) for part in re.split(separators, value) if part.strip()]

    distinct = set(values) - {""}
    numbers = all(map(_WHOLE_NUMBER.fullmatch, distinct))
    flags = {value: parts(value, r"[,\s]") for value in distinct}
    if numbers or not all(len(bits) > 1 and {*bits} <= {"0", "1"} for bits in flags.values()):
        known = {
            value: tuple(dict.fromkeys(parts(value, "[,;|]" if lists and not numbers else "\n")))
            for value in distinct
        }
        return lambda value: known.get(value, ()), None

    count = len(flags[next(value for value in values if value)])
    for (number, _), value in zip(rows, values, strict=True):
        if value and len(flags[value]) != count:
            raise LineError(
                filename, number, f"{len(flags[value])} flags, where others have {count}."
            )
    classes = names or [str(i) for i in range(count)]
    known = {
        v: tuple(c for c, bit in zip(classes, flags[v], strict=True) if bit == "1") for v in flags
    }
    return lambda value: known.get(value, ()), classes


def _split_of(cells: Cells, column: int | None, filename: str, line: int) -> Split | None:
    if column is None or not cells[column]:
        return None
    if split := split_named(cells[column]):
        return split
    raise LineError(filename, line, f"the split {cells[column]!r} is not train, val or test.")
