"""Text tables: CSV, TSV and PaddleClas's lists, however they were saved.

The separator is the one that sets the most image names apart.
"""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from paddleline.errors import LineError
from paddleline.sources.filenames import split_named
from paddleline.vision.images.files import IMAGE_SUFFIXES, has_image_suffix
from paddleline.vision.labels.images import Images
from paddleline.vision.labels.tables.grid import Grid, Row, row_of

MAX_LINE = 100_000
_SAMPLE_LINES = 200
_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_NOT_DATA = ("# ", "```")
_STRAY_QUOTE = 'a quote (") is not closed where its field ends. Close it, or write "" for one.'

# A spreadsheet saves an empty row as a run of separators.
_CONTENT = re.compile(r"[^\s,;|\x1a\ufeff\0]")
_PATH_END = re.compile(rf"""(?:{"|".join(map(re.escape, IMAGE_SUFFIXES))})["']?(?=\s|$)""", re.I)
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]\d+)?")

Line = tuple[int, str]


def numbered_lines(text: str, filename: str) -> Iterator[Line]:
    """The lines that hold anything."""
    text = text.replace("\r\n", "\n").replace("\r", "\n") + "\n"
    number, end = 1, 0
    while content := _CONTENT.search(text, end):
        start = text.rfind("\n", end, content.start()) + 1
        number += text.count("\n", end, start)
        end = text.index("\n", start)
        if end - start > MAX_LINE:
            raise LineError(filename, number, f"the line is over {MAX_LINE:,} characters long.")
        line = text[start:end].strip("\ufeff\0\x1a").rstrip()
        if not line.startswith(_NOT_DATA):
            yield number, line


def read_delimited(text: str, filename: str, images: Images, delimiter: str | None) -> Grid:
    lines = list(numbered_lines(text, filename))
    spread = lines[:_SAMPLE_LINES] + lines[_SAMPLE_LINES :: len(lines) // _SAMPLE_LINES + 1]
    sample = [line for _, line in spread]
    delimiter = delimiter or _likeliest_delimiter(sample, images)
    if delimiter == " ":
        rows = _spaced_rows(lines, sample, filename, images)
    else:
        rows = _csv_rows(lines, delimiter, filename, images)
    form = f"separated by {_DELIMITERS.get(delimiter, delimiter)}"
    return Grid([row for row in rows if row.cells], form)


def _likeliest_delimiter(sample: list[str], images: Images) -> str:
    def images_set_apart(delimiter: str) -> tuple[int, int]:
        by_suffix: dict[int, set[str]] = defaultdict(set)
        by_id: dict[int, set[str]] = defaultdict(set)
        for line in sample:
            with suppress(csv.Error):
                cells = _split_line(line, delimiter, images)
                for column, cell in enumerate(cells if sum(map(bool, cells)) > 1 else ()):
                    if images.is_named_by(cell):
                        (by_suffix if has_image_suffix(cell) else by_id)[column].add(cell)
        return max(map(len, by_suffix.values()), default=0), max(
            map(len, by_id.values()), default=0
        )

    scores = {delimiter: images_set_apart(delimiter) for delimiter in _DELIMITERS}
    # Where ids are numbers, labels pass for them too, so ids count only if no name has a suffix.
    has_suffixes = any(suffixed for suffixed, _ in scores.values())
    return max(scores, key=lambda delimiter: scores[delimiter][0 if has_suffixes else 1])


def _split_line(line: str, delimiter: str, images: Images) -> list[str]:
    if delimiter == " ":
        return _split_on_spaces(line, images)
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _csv_rows(lines: list[Line], delimiter: str, filename: str, images: Images) -> Iterator[Row]:
    texts = (f"{line}\n" for _, line in lines)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)
    while (first := reader.line_num) < len(lines):
        number = lines[first][0]
        try:
            cells = next(reader)
        except csv.Error:
            raise LineError(filename, number, _STRAY_QUOTE) from None
        # A quoted cell may span lines, but not swallow the rows of other images.
        for _, later in lines[first + 1 : reader.line_num]:
            swallowed = later.partition('"')[0].split(delimiter)
            if swallowed[1:] and any(images.is_named_by(cell.strip()) for cell in swallowed):
                raise LineError(filename, number, _STRAY_QUOTE)
        yield row_of([cell.replace("\n", " ") for cell in cells], filename, number)


def _spaced_rows(
    lines: list[Line], sample: list[str], filename: str, images: Images
) -> Iterator[Row]:
    split = (_split_on_spaces(line, images) for line in sample)
    records = [cells for cells in split if any(map(images.is_named_by, cells))]
    ((width, _),) = Counter(map(len, records)).most_common(1) or [(2, 0)]
    for number, line in lines:
        cells = _split_on_spaces(line, images)
        if not any(
            map(images.is_named_by, cells)
        ):  # a header, or the id of an image that is missing
            cells = line.rsplit(maxsplit=max(1, width - 1))
        yield row_of(cells, filename, number)


def _split_on_spaces(line: str, images: Images) -> list[str]:
    """Spaces separate the fields, but may also stand in the path and in a class name."""
    line = line.strip()
    if " " in line and images.has_path(line):
        return [line]
    if path_end := _PATH_END.search(line):
        path, rest = line[: path_end.end()], line[path_end.end() :].strip()
    else:
        path, rest = [*line.split(maxsplit=1), "", ""][:2]
    if " " in path and rest and not images.has_path(path) and images.has_path(path.split()[-1]):
        return line.split()  # the path is in the middle
    if path_end and not rest:  # the path comes last
        quoted = csv.reader([line], delimiter=" ", skipinitialspace=True)
        return next(quoted) if line.endswith('"') else _label_then_path(line)
    words = rest.split()
    if not all(map(_NUMBER.fullmatch, words)):
        words = rest.rsplit(maxsplit=1) if len(words) > 1 and split_named(words[-1]) else [rest]
    return [word.strip("\"'") for word in (path, *words)]


def _label_then_path(line: str) -> list[str]:
    words = line.split()
    numbers = next((i for i, word in enumerate(words) if not _NUMBER.fullmatch(word)), 0)
    is_path_alone = not numbers and "/" in words[0].replace("\\", "/")
    return [line] if is_path_alone else line.split(maxsplit=max(1, numbers))
