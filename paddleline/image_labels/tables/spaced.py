"""Lists whose fields are set apart by spaces, as PaddleClas's are."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from paddleline.image_labels.images import Images
from paddleline.labels.files import Line
from paddleline.sources.filenames import split_named
from paddleline.vision.images.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES

_SAMPLE_LINES = 200
_PATH_END = re.compile(
    rf"""(?:{"|".join(map(re.escape, IMAGE_SUFFIXES + VIDEO_SUFFIXES))})["']?(?=\s|$)""", re.I
)
_GAP = re.compile(r"\s+")
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]\d+)?")


def spaced_rows(lines: list[Line], images: Images) -> Iterator[tuple[int, list[str]]]:
    sample = lines[:_SAMPLE_LINES] + lines[_SAMPLE_LINES :: len(lines) // _SAMPLE_LINES + 1]
    sampled = (split_on_spaces(line, images) for _, line in sample)
    named = [cells for cells in sampled if any(map(images.is_named_by, cells))]
    starts = _column_starts([cells[-1] for cells in named if not images.has_suffix(cells[-1])])

    def unpadded(cells: list[str]) -> list[str]:
        return cells if starts is None else [*cells[:-1], *_columns_in(cells[-1], starts)]

    widths = Counter(len(unpadded(cells)) for cells in named)
    usual_width = max(widths, key=lambda width: widths[width], default=2)
    for number, line in lines:
        cells = unpadded(split_on_spaces(line, images))
        if not any(map(images.is_named_by, cells)):
            # A header, or the id of an image that is missing.
            cells = line.rsplit(maxsplit=max(1, usual_width - 1))
        yield number, cells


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


def split_on_spaces(line: str, images: Images) -> list[str]:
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
