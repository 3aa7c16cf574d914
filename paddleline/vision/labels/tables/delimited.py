"""Text tables: CSV, TSV and PaddleClas's lists, however they were saved.

The delimiter is inferred: it is the one that puts the most image names in a column of their own.
"""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from paddleline.errors import LineError
from paddleline.labels.grid import STRAY_QUOTE, Grid, Row, row_of, separated_by
from paddleline.sources.filenames import split_named
from paddleline.vision.images.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from paddleline.vision.labels.images import Images

MAX_LINE = 100_000
_SAMPLE_LINES = 200
_DELIMITERS = "\t;,| "
_NOT_DATA = ("# ", "```")

# A spreadsheet saves an empty row as a run of separators.
_CONTENT = re.compile(r"[^\s,;|\x1a\ufeff\0]")
_PATH_END = re.compile(
    rf"""(?:{"|".join(map(re.escape, IMAGE_SUFFIXES + VIDEO_SUFFIXES))})["']?(?=\s|$)""", re.I
)
_GAP = re.compile(r"\s+")
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]\d+)?")

Line = tuple[int, str]
Score = tuple[
    int, int
]  # how many of a column's distinct names are of an image, and how many in all


def numbered_lines(text: str, filename: str) -> Iterator[Line]:
    """Yield each line with its number, skipping blank lines, comments and code fences."""
    text = text.replace("\r\n", "\n").replace("\r", "\n") + "\n"
    number = 1
    end = 0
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
    step = len(lines) // _SAMPLE_LINES + 1
    sample = [line for _, line in lines[:_SAMPLE_LINES] + lines[_SAMPLE_LINES::step]]
    delimiter = delimiter or _likeliest_delimiter(sample, images)
    if delimiter == " ":
        rows = _spaced_rows(lines, sample, filename, images)
    else:
        rows = _csv_rows(lines, delimiter, filename, images)
    form = separated_by(delimiter)
    return Grid([row for row in rows if row.cells], form)


def _likeliest_delimiter(sample: list[str], images: Images) -> str:
    paths = {}
    ids = {}
    for delimiter in _DELIMITERS:
        paths[delimiter], ids[delimiter] = _count_image_names(sample, delimiter, images)
    # Where ids are numbers, labels pass for them too, so ids count only if no name has a suffix.
    scores = paths if any(count for _, count in paths.values()) else ids
    return max(scores, key=lambda delimiter: scores[delimiter])


def _count_image_names(sample: list[str], delimiter: str, images: Images) -> tuple[Score, Score]:
    """Score the best column of image names with a suffix, and that of bare ids."""
    paths: dict[int, set[str]] = defaultdict(set)
    ids: dict[int, set[str]] = defaultdict(set)
    for line in sample:
        with suppress(csv.Error):
            cells = _split_line(line, delimiter, images)
            if sum(map(bool, cells)) < 2:
                continue
            for column, cell in enumerate(cells):
                if images.is_named_by(cell):
                    names = paths if images.has_suffix(cell) else ids
                    names[column].add(cell)

    def best(columns: dict[int, set[str]]) -> Score:
        scores = ((sum(map(images.has_stem_of, own)), len(own)) for own in columns.values())
        return max(scores, default=(0, 0))

    return best(paths), best(ids)


def _split_line(line: str, delimiter: str, images: Images) -> list[str]:
    if delimiter == " ":
        return _split_on_spaces(line, images)
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _csv_rows(lines: list[Line], delimiter: str, filename: str, images: Images) -> Iterator[Row]:
    texts = (f"{line}\n" for _, line in lines)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)
    while reader.line_num < len(lines):
        first = reader.line_num
        number = lines[first][0]
        try:
            cells = next(reader)
        except csv.Error:
            raise LineError(filename, number, STRAY_QUOTE) from None
        # A quoted cell may span lines, but not swallow the rows of other images.
        for _, later in lines[first + 1 : reader.line_num]:
            swallowed = later.partition('"')[0].split(delimiter)
            if len(swallowed) > 1 and any(images.is_named_by(cell.strip()) for cell in swallowed):
                raise LineError(filename, number, STRAY_QUOTE)
        yield row_of([cell.replace("\n", " ") for cell in cells], filename, number)


def _spaced_rows(
    lines: list[Line], sample: list[str], filename: str, images: Images
) -> Iterator[Row]:
    sampled = (_split_on_spaces(line, images) for line in sample)
    named = [cells for cells in sampled if any(map(images.is_named_by, cells))]
    starts = _column_starts([cells[-1] for cells in named if not images.has_suffix(cells[-1])])

    def unpadded(cells: list[str]) -> list[str]:
        return cells if starts is None else [*cells[:-1], *_columns_in(cells[-1], starts)]

    widths = Counter(len(unpadded(cells)) for cells in named)
    usual_width = max(widths, key=lambda width: widths[width], default=2)
    for number, line in lines:
        cells = unpadded(_split_on_spaces(line, images))
        if not any(map(images.is_named_by, cells)):
            # A header, or the id of an image that is missing.
            cells = line.rsplit(maxsplit=max(1, usual_width - 1))
        yield row_of(cells, filename, number)


def _column_starts(names: list[str]) -> set[int] | None:
    """If these class names are really several columns, the places at which all start a new one."""
    widths = {len(_columns_in(name, set())) for name in names}
    if max(widths, default=1) == 1:
        return None
    if len(widths) == 1:  # wide gaps divide them all
        return set()
    gaps = [list(_GAP.finditer(name)) for name in names]
    padded = {gap.end() for own in gaps for gap in own if len(gap[0]) > 1}
    return padded.intersection(*({gap.end() for gap in own} for own in gaps)) or None


def _columns_in(text: str, starts: set[int]) -> list[str]:
    """A column's widest cells are followed by one space only, which ends where the others' do."""
    cuts = [gap.end() for gap in _GAP.finditer(text) if len(gap[0]) > 1 or gap.end() in starts]
    return [text[start:end].strip() for start, end in pairwise([0, *cuts, len(text)])]


def _split_on_spaces(line: str, images: Images) -> list[str]:
    """Spaces separate the fields, but may also stand in the path and in a class name."""
    line = line.strip()
    if " " in line and images.has_path(line):
        return [line]
    path_end = _PATH_END.search(line)
    first_word = line.split(maxsplit=1)[0] if line else ""
    path = line[: path_end.end()] if path_end else first_word
    rest = line.removeprefix(path).strip()
    if " " in path and rest and not images.has_path(path) and images.has_path(path.split()[-1]):
        return line.split()  # the path is in the middle
    if path_end and not rest:  # the path comes last
        return _label_then_path(line)
    return [field.strip("\"'") for field in (path, *_fields_after_path(rest))]


def _fields_after_path(text: str) -> list[str]:
    """Numbers are a field each. Anything else is one class name, perhaps followed by a split."""
    words = text.split()
    if all(map(_NUMBER.fullmatch, words)):
        return words
    if len(words) > 1 and split_named(words[-1]):
        return text.rsplit(maxsplit=1)
    return [text]


def _label_then_path(line: str) -> list[str]:
    if line.endswith('"'):
        return next(csv.reader([line], delimiter=" ", skipinitialspace=True))
    words = line.split()
    leading_numbers = next((i for i, word in enumerate(words) if not _NUMBER.fullmatch(word)), 0)
    is_path_alone = not leading_numbers and "/" in words[0].replace("\\", "/")
    return [line] if is_path_alone else line.split(maxsplit=max(1, leading_numbers))
