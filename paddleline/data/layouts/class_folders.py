"""Labels and splits from the folders that images are filed in."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from paddleline.config.reading import ReadingParams, setting
from paddleline.data.filenames import Split, split_named, words_of
from paddleline.data.images import Folders, Images
from paddleline.data.layouts.folder_names import (
    children_of,
    is_dated,
    is_part,
    is_plain_folder,
    split_above,
    split_folders,
    split_in,
    split_of_folder,
    splits_among,
)
from paddleline.data.listing import Entry, Listing, Problem
from paddleline.data.text import some, tidy

LAYOUT = "folders"
_NO_CLASS = {"nolabel", "unlabeled", "unlabelled", "unsorted"}
_PIXELS = re.compile(r"\D{0,8}\d{2,4} ?(x ?\d{2,4}|px)|32|64|128|224|256|512|1024", re.IGNORECASE)
_NOT_CLASSES = {"photos", "pics"}  # plain names, which may yet stand beside `drawings`

Children = dict[Folders, set[str]]


class _Place(NamedTuple):
    """Where the images of one folder belong."""

    class_folder: Folders
    split: Split | None


def read_class_folders(images: Images, params: ReadingParams) -> Listing:
    folders = images.by_folder
    children = children_of(folders)
    top = _wrapper(children, params)
    if params.class_level:
        places = _at_level(images, top, params)
    else:
        places = _outermost(images, children, top, params)

    listing = Listing(LAYOUT)
    for folder, (class_folder, split) in places.items():
        if "".join(words_of(class_folder[-1])) not in _NO_CLASS:
            labels = (tidy(class_folder[-1]),)  # shared between entries, which may number millions
            listing.entries += [Entry(file, labels, split) for file in folders[folder]]
    listing.merge_spellings()
    listing.empty_folders = _empty_folders(images, places)
    if listing.entries:
        example = listing.entries[0]
        listing.facts = [f"Layout: class folders, so {example.file} is {example.labels[0]}"]
    if not params.class_level:
        listing.doubts = [*_name_doubts(listing.classes()), *_depth_doubts(images, places, params)]
        listing.remarks += _nesting_remarks(places)
    return listing


def _wrapper(children: Children, params: ReadingParams) -> Folders:
    """The folders that only wrap the data set, as an archive's top folder does."""
    top: Folders = ()
    while len(children.get(top, ())) == 1:
        (only,) = children[top]
        inside = children.get((*top, only), set())
        if not inside or (params.split_named(only) and not _are_splits(inside, params)):
            break
        top = (*top, only)
    return top


def _are_splits(names: set[str], params: ReadingParams) -> bool:
    return len(set(splits_among(names, params).values())) > 1


def _at_level(images: Images, top: Folders, params: ReadingParams) -> dict[Folders, _Place]:
    """Levels are counted below the wrapping folders, and split folders do not count."""
    assert params.class_level
    splits, places = split_folders(images.by_folder, params), {}
    for folder in images.by_folder:
        above = [folder[:depth] for depth in range(len(top) + 1, len(folder) + 1)]
        levels = [own for own in above if own not in splits]
        if len(levels) >= params.class_level:
            places[folder] = _Place(levels[params.class_level - 1], split_above(folder, splits))
    return places


def _outermost(
    images: Images, children: Children, top: Folders, params: ReadingParams
) -> dict[Folders, _Place]:
    splits = splits_among(children.get(top, ()), params)
    nested = {name for name in splits if (*top, name) in children}
    # A class may be called `train` too, but its images sit directly inside it.
    if nested and all(name in nested for name in splits if split_named(name) == "train"):
        roots = {_inside_split((*top, name), children): split for name, split in splits.items()}
        return {
            folder: _Place(folder[: len(root) + 1], split)
            for root, split in roots.items()
            for folder in images.by_folder
            if folder[: len(root)] == root and len(folder) > len(root)
            if not _is_only_storage(root, children)
        }
    depth = len(top) + 1
    inside = [folder for folder in images.by_folder if len(folder) >= depth]
    within = [len(folder) > depth and params.split_named(folder[depth]) for folder in inside]
    return {
        folder: _Place(folder[:depth], split or None if all(within) else None)
        for folder, split in zip(inside, within, strict=True)
    }


def _inside_split(folder: Folders, children: Children) -> Folders:
    """Skip the wrapping in `train/train/` and `train/images/`."""
    while (
        _is_only_storage(folder, children) and (inner := (*folder, *children[folder])) in children
    ):
        folder = inner
    return folder


def _is_only_storage(folder: Folders, children: Children) -> bool:
    name, *others = children.get(folder) or [""]
    is_storage = name == folder[-1] or is_plain_folder(name) or split_of_folder(name)
    return bool(is_storage and not others)


def _empty_folders(images: Images, places: dict[Folders, _Place]) -> list[str]:
    class_folders = {place.class_folder for place in places.values()}
    parents = {folder[:-1] for folder in class_folders}
    names = {folder[-1] for folder in class_folders}
    empty = []
    for name in images.source.names:
        if name.endswith("/"):
            *parent, last = name[:-1].split("/")
            if tuple(parent) in parents and last not in names and not split_named(last):
                empty.append(name)
    return empty


def _name_doubts(classes: list[str]) -> Iterator[str]:
    splits = {name: split for name in classes if (split := split_of_folder(name))}
    held_out = [name for name in splits if splits[name] != "train" and name.lower() != "valid"]
    paired = splits_among(classes, ReadingParams())
    plain = [name for name in classes if is_plain_folder(name) and name.lower() not in _NOT_CLASSES]
    parts = [name for name in classes if is_part(name)]
    if len(set(paired.values())) > 1 or (held_out and len(classes) > 2):
        yield f"{some(list(paired))} look like splits, not classes"
    elif plain or len(parts) > max(1, len(classes) / 2):
        yield f"{some(plain or parts)} look like places to keep files, not classes"
    elif len(classes) > 1 and all(map(_PIXELS.fullmatch, classes)):
        yield f"{some(classes)} look like numbers of pixels, not classes"


def _depth_doubts(
    images: Images, places: dict[Folders, _Place], params: ReadingParams
) -> Iterator[str]:
    """Signs that the classes are a level further in."""
    inner: dict[str, set[str]] = defaultdict(set)  # class: the folders within it
    sizes: Counter[str] = Counter()
    is_flat = set()
    for folder, (class_folder, split) in places.items():
        name, rest = class_folder[-1], folder[len(class_folder) :]
        sizes[name] += len(images.by_folder[folder])
        rest = tuple(own for own in rest if not (split and params.split_named(own)))
        inner[name] |= {own for own in rest[:1] if not _only_stores(own)}
        is_flat |= set() if rest else {name}
    if len(sizes) < 2:
        return
    levels = f"{setting('class_level', 2)} takes the inner ones for classes, and 1 the outer"
    uses = Counter(own for names in inner.values() for own in names)
    repeated = sorted(own for own, count in uses.items() if count > len(sizes) / 2 and count > 1)
    ((largest, size),) = sizes.most_common(1)
    copy = next((name for name in sizes if len(inner[name] & sizes.keys()) > 1), None)
    if splits := sorted(own for own in uses if split_in(own) and split_of_folder(own)):
        if len(splits) > 1 or repeated:
            yield f"there are splits ({some(splits)}) within {some(sorted(sizes))}. {levels}"
    elif len(repeated) > 1:
        outer = sorted(sizes)
        as_splits = setting("split_names", f"{outer[0]}=train,{outer[1]}=test")
        yield (
            f"{some(repeated)} recur within {some(outer)}. {levels}. "
            f"If the outer ones are splits, say so, as in {as_splits}"
        )
    elif copy:
        yield f"{copy} holds the other classes' folders again. Move it, or name it as the data"
    elif len(inner[largest]) > 1 and largest not in is_flat and size > 0.9 * sizes.total():
        yield f"nearly all images are in folders within {largest}. Name that folder as the data"


def _only_stores(name: str) -> bool:
    return is_plain_folder(name) or is_part(name) or is_dated(name)


def _nesting_remarks(places: dict[Folders, _Place]) -> list[Problem]:
    inner = {
        folder: [name for name in folder[len(place.class_folder) :] if not split_named(name)]
        for folder, place in places.items()
    }
    if not inner or not all(own and not _only_stores(own[0]) for own in inner.values()):
        return []
    level = setting("class_level", 2)
    cause = f"the folders within a class are merged. If they are the classes, set {level}"
    return [Problem.of_file("/".join([*min(inner), ""]), "nested", cause)]
