"""What the table reader looks for in a table of images: their names."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from paddleline.data.names import heading_key
from paddleline.image_labels.images import Images
from paddleline.image_labels.tables.spaced import spaced_rows, split_on_spaces
from paddleline.labels.files import MAX_LINE, numbered, without_clutter
from paddleline.labels.tables.exports import flat_answers
from paddleline.labels.tables.rows import Grid, Row, row_of
from paddleline.labels.tables.subject import Record, Subject

IMAGE_HEADING = re.compile("im(g|age)|file|path|photo|picture")


class ImageSubject(Subject):
    max_line = MAX_LINE
    delimiters = "\t;,| "
    label_headings = tuple(
        "label labels classname labelname class category tags target classid labelid".split()
    )
    is_labelled = True

    def __init__(self, images: Images) -> None:
        super().__init__()
        self.images = images

    def cleaned(self, line: str) -> str:
        return without_clutter(line)

    def merit(self, lines: list[str], delimiter: str) -> tuple[Any, ...]:
        """How many names of images it puts in a column of their own.

        Where ids are numbers, labels pass for them too, so names with a suffix count first.
        """
        columns = defaultdict(set)
        for line in lines[:: len(lines) // 400 + 1]:
            cells = self._cells(line, delimiter)
            for column, cell in enumerate(cells if sum(map(bool, cells)) > 1 else ()):
                if self.images.is_named_by(cell):
                    columns[self.images.has_suffix(cell), column].add(cell)
        scores = (
            (has_suffix, sum(map(self.images.has_stem_of, names)), len(names))
            for (has_suffix, _), names in columns.items()
        )
        return (max(scores), -self.delimiters.index(delimiter)) if columns else ()

    def grid(self, top: list[str], lines: Iterator[str], name: str, delimiter: str) -> Grid | None:
        if delimiter != " ":
            return None
        found = spaced_rows(list(numbered(map(without_clutter, lines))), self.images)
        return Grid("separated by spaces", (row_of(cells, name, line) for line, cells in found))

    def is_row(self, cells: list[str]) -> bool:
        return len(cells) > 1 and any(self.images.is_named_by(cell.strip()) for cell in cells)

    def fills(self, sheet: list[Row]) -> int:
        tests = self.images.has_suffix, self.images.is_named_by
        return sum(any(test(cell) for row in sheet for cell in row.cells) for test in tests)

    def records(self, document: Record) -> list[Any] | None:
        images, annotations = document.get("images"), document.get("annotations")
        if isinstance(images, list) and isinstance(annotations, list):  # as camera traps' data is
            labels = defaultdict(list)
            for annotation in map(_fields, annotations):
                labels[str(annotation.get("image_id"))].append(annotation.get("category_id"))
            return [
                [own.get("file_name"), labels[str(own.get("id"))]] for own in map(_fields, images)
            ]
        if any(document.values()) and all(map(self._lists_images, document.values())):
            return [[file, label] for label, files in document.items() for file in files]
        if sum(map(self.images.is_named_by, document)) > len(document) / 2:
            return [
                {"image": image} | own if isinstance(own, dict) else [image, own]
                for image, own in document.items()
            ]
        return None

    def flattened(self, record: Any) -> Iterator[Record]:
        return flat_answers(_fields(record))

    def are_row_names(self, header: list[str], cells: list[str]) -> bool:
        return not IMAGE_HEADING.search(heading_key(header[0]))

    def class_name(self, cell: str) -> str:
        return super().class_name(cell.replace("\n", " "))

    def _lists_images(self, value: Any) -> bool:
        return isinstance(value, list) and all(self.images.has_suffix(str(own)) for own in value)

    def _cells(self, line: str, delimiter: str) -> list[str]:
        with suppress(csv.Error):
            if delimiter == " ":
                return split_on_spaces(line, self.images)
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            return list(map(str.strip, cells))
        return []


def _fields(record: Any) -> Record:
    if isinstance(record, dict):
        return record
    values = record if isinstance(record, list) else [record]
    return dict(zip(("image", "label"), values, strict=False))
