"""The label readers of the first release, with their signatures, on top of today's readers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from paddleline.errors import UserError
from paddleline.labels.listing import Entry, Listing
from paddleline.sources.filenames import Split, split_of_list
from paddleline.sources.source import Source
from paddleline.tasks.classification.labels.layouts import (
    class_folders,
    class_names,
    label_files,
    listed,
)
from paddleline.tasks.classification.labels.layouts.leftovers import leftovers
from paddleline.vision.labels.images import Images
from paddleline.vision.labels.params import ReadingParams
from paddleline.vision.labels.tables import labels
from paddleline.vision.labels.tables.columns import find_columns
from paddleline.vision.labels.tables.table import decoded, parse_table, read_label_file

_DEFAULTS = ReadingParams()

Cells = list[str]


@dataclass(frozen=True)
class LabelFiles:
    holder: Source
    lists: list[str]
    class_names: str | None
    splits: Mapping[str, Split] = field(default_factory=dict)  # where the names do not tell

    def split_of(self, name: str) -> Split | None:
        return self.splits.get(name) or split_of_list(name)

    def text(self, name: str) -> str:
        text, _ = decoded(read_label_file(self.holder, name), name, None)
        return text.removeprefix("\ufeff")

    @property
    def paths(self) -> list[Path]:
        return [self.holder.path / name for name in (*self.lists, self.class_names) if name]


@dataclass(frozen=True)
class LabelTable:
    entries: list[Entry]  # paths as written; no labels where a line gives none
    multi_label: bool
    flag_names: list[str] | None = None  # the classes, where each has a 0/1 flag of its own


class _NamesOnly(Source):
    """A source of file names without content."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(Path())
        self._names = names

    @property
    def names(self) -> list[str]:
        return self._names

    def has(self, name: str) -> bool:
        return name in self._names

    def size(self, name: str) -> NoReturn:
        raise FileNotFoundError(name)

    def open(self, name: str) -> NoReturn:
        raise FileNotFoundError(name)


def read_class_folders(names: list[str]) -> Listing:
    images = Images(_NamesOnly(names))
    listing = class_folders.read_class_folders(images, _DEFAULTS)
    position = {name: index for index, name in enumerate(names)}
    listing.entries.sort(key=lambda entry: position[entry.file])
    no_files = label_files.LabelFiles(images.source, [], is_given=False)
    listing.remarks += leftovers(listing, images, set(), no_files)
    return listing


def parse_class_names(text: str, filename: str) -> dict[int, str]:
    """Names by id, from lines of `name` or of `id name`."""
    # The labels are taken to be ids, so the number that starts a line is not part of its name.
    names = class_names._from_lines(text, filename, labels={"0"})
    if not names:
        raise UserError(f"{filename} holds no class names.")
    return class_names._unique_names(names)


def plain_label(cell: str) -> str:
    """`3.0` from a spreadsheet is 3, and so is `003`."""
    label = labels._clean_label(cell)
    return str(int(label)) if label.removeprefix("-").isdecimal() else label


def parse_label_table(text: str, filename: str) -> LabelTable:
    no_images = Images(_NamesOnly([]))
    table = parse_table(text.encode(), filename, no_images, ReadingParams(encoding="utf-8"))
    if not table or not table.rows:
        raise UserError(f"{filename}: no line holds an image path and a label, like `cat/1.jpg 0`.")
    columns = find_columns(table, _DEFAULTS)
    listed._refuse_stray_cells(table)
    reading = labels.read_labels(table, columns.labels, _DEFAULTS)
    entries = list(listed._entries(table, columns, reading.by_row, None, _DEFAULTS))
    for entry, row in zip(entries, table.rows, strict=True):
        entry.file = row.cell(table.image)
        if not reading.flag_names:
            entry.labels = tuple(map(plain_label, entry.labels))
    return LabelTable(entries, any(len(entry.labels) > 1 for entry in entries), reading.flag_names)


def label_files_in(source: Source) -> LabelFiles | None:
    """The conventionally named label files nearest the top of a source."""
    lists = label_files.conventional(source.names)
    if not lists:
        return None
    files = label_files.LabelFiles(source, source.names, is_given=False)
    return LabelFiles(source, lists, files.class_file(lists[0]))


def label_files_at(path: Path) -> LabelFiles:
    """The label files in a folder, or one label file with those that belong beside it."""
    return _released(label_files.label_files_at(path, Images(_NamesOnly([])), _DEFAULTS))


def label_files_named(holder: Source, lists: Mapping[Split, str]) -> LabelFiles:
    return _released(label_files.label_files_named(holder, lists, Images(holder), _DEFAULTS))


def read_label_files(files: LabelFiles, source: Source) -> Listing:
    images = Images(source)
    params = ReadingParams(class_names=files.class_names)
    parsed = label_files.LabelFiles(files.holder, files.lists, is_given=True, splits=files.splits)
    parsed.read(files.lists, images, params)
    return listed.read_tables(list(parsed.tables.values()), parsed, images, params)


def _released(files: label_files.LabelFiles) -> LabelFiles:
    lists = list(files.tables)
    if not lists:
        raise UserError(
            f"{files.holder.path} holds no label file such as train_list.txt or labels.csv."
        )
    return LabelFiles(files.holder, lists, files.class_file(lists[0]), files.splits)
