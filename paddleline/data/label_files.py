"""Finds a data set's label files, and matches their lines to its images."""

import os
import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path, PurePosixPath

from paddleline.data.class_names import name_labels, parse_class_names
from paddleline.data.filenames import Split, split_named, split_of_list
from paddleline.data.label_table import parse_label_table
from paddleline.data.listing import Entry, Listing, Problem
from paddleline.data.sources import Folder, Source
from paddleline.data.text import decode_text
from paddleline.errors import UserError

_TABLE_SUFFIXES = (".txt", ".csv", ".tsv")
_WHOLE_SET_FILES = ("labels.csv", "labels.tsv", "metadata.csv")
_CLASS_FILE_ENDINGS = (
    "classes.txt",
    "class_names.txt",
    "classnames.txt",
    "label_list.txt",
    "labels.txt",
)
_IMAGE_FOLDERS = ("images", "image", "imgs", "img", "jpg", "jpegimages", "photos")
_SAMPLE_ENTRIES = 200


@dataclass(frozen=True)
class LabelFiles:
    holder: Source
    lists: list[str]
    class_names: str | None
    splits: Mapping[str, Split] = field(default_factory=dict)  # where the names do not tell

    def split_of(self, name: str) -> Split | None:
        return self.splits.get(name) or split_of_list(name)

    def text(self, name: str) -> str:
        try:
            return decode_text(self.holder.read(name))
        except OSError as error:
            raise UserError(f"{self.holder.path / name}: {error.strerror or error}.") from None

    @property
    def paths(self) -> list[Path]:
        return [self.holder.path / name for name in (*self.lists, self.class_names) if name]


def label_files_in(source: Source) -> LabelFiles | None:
    """The conventionally named label files nearest the top of a source."""
    tables = [n for n in source.names if n.lower().endswith(_TABLE_SUFFIXES) and n.count("/") <= 2]
    for folder in sorted({posixpath.dirname(n) for n in tables}, key=lambda f: (len(f), f)):
        beside = [name for name in tables if posixpath.dirname(name) == folder]
        if not split_named(posixpath.basename(folder)) and (lists := _conventional_lists(beside)):
            return LabelFiles(source, lists, _class_file(beside, lists))
    return None


def label_files_at(path: Path) -> LabelFiles:
    """The label files in a folder, or one label file with those that belong beside it."""
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    folder = path if path.is_dir() else path.parent
    beside = sorted(f.name for f in folder.iterdir() if f.suffix.lower() in _TABLE_SUFFIXES)
    if path.is_dir():
        others = [name for name in beside if name != _class_file(beside, [])]
        lists = _conventional_lists(beside) or (others if len(others) == 1 else [])
        if not lists:
            raise UserError(f"{path} holds no label file such as train_list.txt or labels.csv.")
    elif split_of_list(path.name) == "train":
        lists = [name for name in beside if _same_family(name, path.name)] or [path.name]
    else:
        lists = [path.name]
    return LabelFiles(Folder(folder), lists, _class_file(beside, lists))


def label_files_named(holder: Source, lists: Mapping[Split, str]) -> LabelFiles:
    for split, name in lists.items():
        if not holder.has(name):
            raise UserError(f"prepare.lists.{split}: there is no {name} in {holder.path}.")
    if len(set(lists.values())) < len(lists):
        raise UserError("prepare.lists names one file for two splits. Leave one out to draw it.")
    names = list(lists.values())
    beside = [name for name in holder.names if name.lower().endswith(".txt") and "/" not in name]
    return LabelFiles(holder, names, _class_file(beside, names), {n: s for s, n in lists.items()})


def read_label_files(files: LabelFiles, source: Source) -> Listing:
    listing = Listing()
    flag_names = None
    tables = {name: parse_label_table(files.text(name), name) for name in files.lists}
    listing.multi_label = any(table.multi_label for table in tables.values())
    for name, table in tables.items():
        flag_names = table.flag_names or flag_names
        for entry in table.entries:
            entry.file = entry.file.replace("\\", "/")
            entry.split = entry.split or files.split_of(name)
        base = _image_base(table.entries, _candidate_bases(files, name, source), source)
        for entry in table.entries:
            if not entry.labels and not (listing.multi_label and table.flag_names):
                listing.unusable.append(Problem.of(entry, "unlabelled", "the line has no label"))
            elif found := source.find(_name_in(source, base, entry.file)):
                entry.file = found
                listing.entries.append(entry)
            else:
                listing.unusable.append(Problem.of(entry, "missing", "the file is missing"))

    everything = [entry for table in tables.values() for entry in table.entries]
    if files.class_names:
        names = parse_class_names(files.text(files.class_names), files.class_names)
        name_labels(everything, names)
        listing.declared_classes = list(names.values())
    elif flag_names:
        listing.declared_classes = flag_names
    else:
        listing.merge_spellings()
    return listing


def _same_family(name: str, train_list: str) -> bool:
    """`val_list.txt` goes with `train_list.txt`, and `val.csv` does not."""

    def form(filename: str) -> tuple[str, str]:
        path = PurePosixPath(filename.lower().replace("-", "_"))
        return path.stem.partition("_")[2], path.suffix

    return split_of_list(name) is not None and form(name) == form(train_list)


def _conventional_lists(names: list[str]) -> list[str]:
    by_split = [name for name in names if split_of_list(name)]
    training = [name for name in by_split if split_of_list(name) == "train"]
    if len(training) > 1:
        raise UserError(
            f"Both {training[0]} and {training[1]} could be the training list. Name one."
        )
    if training:
        return [
            name for name in by_split if _same_family(*map(posixpath.basename, (name, training[0])))
        ]
    return [n for n in names if posixpath.basename(n).lower() in _WHOLE_SET_FILES][:1] or by_split


def _class_file(names: list[str], lists: list[str]) -> str | None:
    others = [name for name in names if name not in lists and not split_of_list(name)]
    found = (name for end in _CLASS_FILE_ENDINGS for name in others if name.lower().endswith(end))
    return next(found, None)


def _candidate_bases(files: LabelFiles, name: str, source: Source) -> Iterator[str]:
    """The folders that a list's paths may start from, the likeliest first."""
    if files.holder is source:
        yield from (posixpath.dirname(name), "")
    else:
        yield from ("", os.path.relpath(files.holder.path, source.path))
    # PaddleClas keeps this folder in its config, as `image_root`.
    folders = {"/".join(n.split("/")[:-1][:depth]) for n in source.names for depth in (1, 2)}
    for folder in sorted(folders):
        last = posixpath.basename(folder)
        is_own_split = split_named(last) and split_named(last) == files.split_of(name)
        if is_own_split or last.lower() in _IMAGE_FOLDERS or _wraps(folder, source):
            yield folder


def _wraps(folder: str, source: Source) -> bool:
    return source.names[0].startswith(f"{folder}/") and source.names[-1].startswith(f"{folder}/")


def _image_base(entries: list[Entry], bases: Iterator[str], source: Source) -> str:
    sample = entries[:: max(1, len(entries) // _SAMPLE_ENTRIES)]

    def found_from(base: str) -> int:
        return sum(source.find(_name_in(source, base, e.file)) is not None for e in sample)

    # Another folder wins only by finding most files: a few namesakes there are other images.
    usual = next(bases)
    return next((b for b in chain([usual], bases) if found_from(b) > len(sample) / 2), usual)


def _name_in(source: Source, base: str, written: str) -> str:
    if posixpath.isabs(written):
        return os.path.relpath(written, source.path)
    return posixpath.normpath(posixpath.join(base, written))
