"""Finds a data set's label files, and which of them belong together."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from paddleline.errors import UserError
from paddleline.image_labels.images import Images
from paddleline.image_labels.layouts.boxes import Shapes, shapes_in
from paddleline.image_labels.layouts.folder_names import (
    other_words,
    split_in,
    split_of_folder,
)
from paddleline.image_labels.params import ReadingParams
from paddleline.image_labels.tables.table import image_table
from paddleline.labels.files import LabelFile
from paddleline.labels.listing import Problem, Unclear
from paddleline.labels.params import setting
from paddleline.labels.tables.table import STRUCTURED_SUFFIXES, Table
from paddleline.sources.filenames import Split, split_named, split_of_list, stem_of, words_of
from paddleline.sources.source import Folder, Source
from paddleline.vision.images.files import has_image_suffix, may_be_image

LIST_SUFFIXES = (".txt", ".csv", ".tsv", ".list")
SUFFIXES = (*LIST_SUFFIXES, ".lst", *STRUCTURED_SUFFIXES)
_WHOLE_SET_FILES = ("labels.csv", "labels.tsv", "metadata.csv")
_CLASS_FILE_ENDINGS = (
    "classes.txt",
    "class_names.txt",
    "classnames.txt",
    "label_list.txt",
    "labels.txt",
    "synsets.txt",
)
_LABEL_WORDS = set("label labels imagelabels annotation annotations annos truth gt".split())
_NOT_LABEL_WORDS = set(
    """license licence licenses readme credits attribution attributions sources urls checksums md
    sha submission submissions predictions log requirements""".split()
)
_LEAST_SIDECARS = 3


@dataclass
class LabelFiles:
    """The files that may hold labels, grouped by the result of parsing them."""

    holder: Source  # the folder or archive that they are in
    names: list[str]  # the holder's files, among which a class-name file is looked for
    is_given: bool  # whether the user named them
    splits: Mapping[str, Split] = field(default_factory=dict)  # where the names do not tell
    tables: dict[str, Table] = field(default_factory=dict)
    faults: dict[str, UserError] = field(default_factory=dict)
    remarks: dict[str, list[Problem]] = field(default_factory=dict)  # on each table's encoding
    shapes: list[Shapes] = field(default_factory=list)  # files of boxes or outlines
    others: list[str] = field(default_factory=list)  # named like label files, but not read
    sidecars: dict[str, str] = field(default_factory=dict)  # image: its own annotation file

    def split_of(self, name: str) -> Split | None:
        return self.splits.get(name) or _split_in_path(name)

    def class_file(self, table: str) -> str | None:
        folder = posixpath.dirname(table)
        beside = [name for name in self._class_files if posixpath.dirname(name) == folder]
        at_top = [name for name in self._class_files if "/" not in name and self.is_given]
        return next(iter(beside or at_top), None)

    @cached_property
    def _class_files(self) -> list[str]:
        return [name for name in _like_class_files(self.names) if name not in self.tables]

    def bases(self, name: str, source: Source) -> list[str]:
        """The folders that a table's paths may start from, the likeliest first."""
        if self.holder is source:
            return [posixpath.dirname(name), ""]
        return ["", os.path.relpath(self.holder.path, source.path)]

    def read(self, names: list[str], images: Images, params: ReadingParams) -> "LabelFiles":
        for name in sorted(names, key=self.holder.position):
            try:
                self._read(name, images, params)
            except UserError as error:
                if self.is_given:
                    raise
                self.faults[name] = error
        self.tables = dict(sorted(self.tables.items()))
        return self

    def _read(self, name: str, images: Images, params: ReadingParams) -> None:
        file = LabelFile(self.holder, name, params.encoding)
        if file.has_suffix(".json", ".xml"):
            shapes = shapes_in(name, file.data())
            if shapes:
                self.shapes.append(shapes)
                return
        is_table = name.lower().endswith(SUFFIXES) or self.is_given
        table = image_table(file, images, params) if is_table else None
        if table and table.rows and (self.is_given or not _is_class_file(table)):
            self.tables[name] = table
            self.remarks[name] = file.remarks
        elif file.has_suffix(".ndjson", ".jsonl") and (shapes := shapes_in(name, file.data())):
            self.shapes.append(shapes)
        elif self.is_given or (split_of_list(name) == "train" and not self.holder.size(name)):
            raise UserError(images.no_list_in(name))
        elif is_named_like_labels(name) and not _like_class_files([name]):
            self.others.append(name)


def label_files_in(images: Images, params: ReadingParams) -> LabelFiles:
    """Every file of the source that may say something about its images."""
    source = images.source
    names = [name for name in source.names if not name.endswith("/") and not may_be_image(name)]
    if params.label_file:
        chosen = named_file(params.label_file, source, "label_file")
        files = LabelFiles(source, names, is_given=True)
        return files.read(_with_family(chosen, names), images, params)
    files = LabelFiles(source, names, is_given=False, sidecars=_sidecars(names, images))
    sidecar_stems = {stem_of(image) for image in files.sidecars}
    readable = []
    for name in names:
        stem = stem_of(name)
        is_sidecar = stem in sidecar_stems or has_image_suffix(stem)
        if is_sidecar or not _NOT_LABEL_WORDS.isdisjoint(words_of(stem)):
            continue
        if name.lower().endswith((*SUFFIXES, ".xml")):
            readable.append(name)
        elif is_named_like_labels(name):
            files.others.append(name)
    return files.read(readable, images, params)


def label_files_at(path: Path, images: Images, params: ReadingParams) -> LabelFiles:
    """The label files in a folder, or one label file with those that belong beside it."""
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    folder = path if path.is_dir() else path.parent
    beside = sorted(file.name for file in folder.iterdir() if file.suffix.lower() in SUFFIXES)
    if not path.is_dir():
        chosen = _with_family(path.name, beside)
    elif params.label_file:
        chosen = _with_family(named_file(params.label_file, Folder(path), "label_file"), beside)
    else:
        chosen = conventional(beside) or _only_family(beside)
        if not chosen:
            raise UserError(f"{path} holds no label file such as train_list.txt or labels.csv.")
    return LabelFiles(Folder(folder), beside, is_given=True).read(chosen, images, params)


def _only_family(names: list[str]) -> list[str]:
    """All but the class-name file, if the rest differ only in their split."""
    class_file = _like_class_files(names)[:1]
    others = [name for name in names if name not in class_file]
    return others if len(families(others)) == 1 else []


def label_files_named(
    holder: Source, lists: Mapping[Split, str], images: Images, params: ReadingParams
) -> LabelFiles:
    for split, name in lists.items():
        if not holder.has(name):
            raise UserError(f"prepare.lists.{split}: there is no {name} in {holder.path}.")
    if len(set(lists.values())) < len(lists):
        raise UserError("prepare.lists names one file for two splits. Leave one out to draw it.")
    splits = {name: split for split, name in lists.items()}
    files = LabelFiles(holder, holder.names, is_given=True, splits=splits)
    return files.read(list(lists.values()), images, params)


def named_file(written: str, source: Source, key: str) -> str:
    """The file of the source that a setting names, by its whole path or the end of it."""
    for name in (posixpath.normpath(written), os.path.relpath(written, source.path)):
        if source.has(name) and not name.startswith(("/", "../")):
            return name
    found = [name for name in source.names if name.endswith(f"/{written}")]
    if len(found) == 1:
        return found[0]
    cause = f"could be {found[0]} or {found[1]}" if found else f"is not in {source.path}"
    raise UserError(f"{setting(key)}: {written} {cause}.")


def conventional(names: list[str]) -> list[str]:
    """The files with names such as `train_list.txt` or `labels.csv`, nearest the top."""
    by_folder = defaultdict(list)
    for name in names:
        if name.lower().endswith(LIST_SUFFIXES) and name.count("/") <= 2:
            by_folder[posixpath.dirname(name)].append(name)
    for folder in sorted(by_folder, key=lambda folder: (len(folder), folder)):
        if split_named(posixpath.basename(folder)):
            continue
        found = _conventional_in_folder(by_folder[folder])
        if found:
            return found
    return []


def _conventional_in_folder(names: list[str]) -> list[str]:
    by_split = [name for name in names if split_of_list(name)]
    training = [name for name in _without_trainval(by_split) if split_of_list(name) == "train"]
    if len(training) > 1:
        raise Unclear(
            f"Both {training[0]} and {training[1]} could be the training list. "
            f"Name one with {setting('label_file')}."
        )
    if training:
        return _with_family(training[0], by_split)
    whole_set = [name for name in names if posixpath.basename(name).lower() in _WHOLE_SET_FILES]
    return whole_set[:1] or by_split


def families(names: list[str]) -> list[list[str]]:
    """Group the files whose names differ only in their split."""
    groups = defaultdict(list)
    for name in names:
        groups[other_words(name)].append(name)
    return [_without_trainval(group) for group in groups.values()]


def is_named_like_labels(name: str) -> bool:
    return bool(split_of_list(name)) or not _LABEL_WORDS.isdisjoint(words_of(stem_of(name)))


def _with_family(name: str, beside: list[str]) -> list[str]:
    """Add a training list's held-out lists: `val_list.txt` to `train_list.txt`, not `val.csv`."""
    if _split_in_path(name) != "train":
        return [name]
    same = (other for other in beside if other_words(other) == other_words(name))
    held_out = [other for other in same if _split_in_path(other) in ("val", "test")]
    if _is_trainval(name):
        held_out = [other for other in held_out if _split_in_path(other) == "test"]
    return [name, *held_out]


def _split_in_path(name: str) -> Split | None:
    folders = map(split_of_folder, reversed(name.split("/")[:-1]))
    return split_in(stem_of(name)) or next(filter(None, folders), None)


def _is_trainval(name: str) -> bool:
    words = words_of(stem_of(name))
    return "trainval" in words or {"train", "val"} <= set(words)


def _without_trainval(names: list[str]) -> list[str]:
    """`trainval.txt` only repeats `train.txt` and `val.txt`."""
    parts = [name for name in names if not _is_trainval(name)]
    return parts if any(split_in(stem_of(name)) == "train" for name in parts) else names


def _like_class_files(names: list[str]) -> list[str]:
    others = [name for name in names if name.endswith((".txt", ".TXT")) and not split_of_list(name)]
    return [name for end in _CLASS_FILE_ENDINGS for name in others if name.lower().endswith(end)]


def _is_class_file(table: Table) -> bool:
    """Whether a table is really a class-name file, whose `0 cat` seemed to label 0.jpg."""
    ids = table.values[table.sample]
    if any(map(has_image_suffix, ids)):
        return False
    all_differ = all(len(values) == values.total() for values in table.values)
    if _like_class_files([table.name]):
        return all_differ or not table.name.lower().endswith("labels.txt")
    is_pairs = len(table.values) > 1 and not split_in(stem_of(table.name))
    return is_pairs and all_differ and all(map(str.isdecimal, ids))


def _sidecars(names: list[str], images: Images) -> dict[str, str]:
    """Map each image to its own annotation file, such as `1.xml` or `1.jpg.json` for `1.jpg`."""
    if len(names) < _LEAST_SIDECARS:
        return {}
    by_stem = defaultdict(list)
    for name in names:
        if name.lower().endswith((".txt", ".xml", ".json", ".cls")):
            stem = stem_of(name)
            if has_image_suffix(stem):
                stem = stem_of(stem)
            by_stem[stem].append(name)
    found = {}
    for image in images.files:
        candidates = by_stem.get(stem_of(image))
        if candidates:
            found[image] = max(candidates, key=lambda name: posixpath.commonpath([name, image]))
    return found if len(set(found.values())) >= _LEAST_SIDECARS else {}
