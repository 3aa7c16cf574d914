"""Labels and splits from the folders that images are filed in."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from paddleline.labels.listing import Entry, Listing, Problem
from paddleline.labels.params import setting
from paddleline.sources.filenames import Split, split_named, words_of
from paddleline.sources.text import some, tidy
from paddleline.tasks.classification.labels.layouts.folder_names import (
    children_of,
    is_dated,
    is_part,
    is_plain_folder,
    split_above,
    split_folders,
    split_of_folder,
    splits_among,
)
from paddleline.vision.labels.images import Folders, Images
from paddleline.vision.labels.params import ReadingParams

LAYOUT = "folders"
_NO_CLASS = {"nolabel", "unlabeled", "unlabelled", "unsorted"}
_PIXELS = re.compile(r"\D{0,8}\d{2,4} ?(x ?\d{2,4}|px)|32|64|128|224|256|512|1024", re.IGNORECASE)
_MAY_BE_CLASS = {"photos", "pics"}  # plain names, which may yet stand beside `drawings`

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
        within = _within_classes(places, params)
        doubts = (
            _name_doubt(listing.classes()),
            _depth_doubt(images, places, within),
            _lone_split_doubt(children, top, places),
        )
        listing.doubts = list(filter(None, doubts))
        listing.remarks += _nesting_remarks(within)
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
    """Levels are counted below the wrapping folders, without splits and such as `images`."""
    assert params.class_level
    splits, places = split_folders(images.by_folder, params), {}
    for folder in images.by_folder:
        above = [folder[:depth] for depth in range(len(top) + 1, len(folder) + 1)]
        levels = [own for own in above if own not in splits and not is_plain_folder(own[-1])]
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


def _name_doubt(classes: list[str]) -> str | None:
    """A sign that the folders are something other than classes."""
    splits = splits_among(classes, ReadingParams())
    held_out = [name for name in splits if splits[name] != "train" and name.lower() != "valid"]
    plain = [
        name for name in classes if is_plain_folder(name) and name.lower() not in _MAY_BE_CLASS
    ]
    parts = [name for name in classes if is_part(name)]
    if len(set(splits.values())) > 1 or (held_out and len(classes) > 2):
        return f"the classes would be {some(classes)}, which look like splits"
    if plain or len(parts) > max(1, len(classes) / 2):
        return f"the classes would include {some(plain or parts)}, where files are only stored"
    if len(classes) > 1 and all(map(_PIXELS.fullmatch, classes)):
        return f"the classes would be {some(classes)}, which look like numbers of pixels"
    return None


def _lone_split_doubt(
    children: Children, top: Folders, places: dict[Folders, _Place]
) -> str | None:
    """`train` may be a class like `bus` beside it, or the other may be a split."""
    used = {folder[len(top)] for folder in places}
    classes = {place.class_folder[-1] for place in places.values()}
    others = sorted(children.get(top, set()) - used)
    alike = [name for name in others if classes & children.get((*top, name), set())]
    if len(used) != 1 or not alike:
        return None
    as_split = setting("split_names", f"{alike[0]}=test")
    return (
        f"{some(alike)} would be left out beside {min(used)}. If that is a split too, set "
        f"{as_split}. If they are classes, set {setting('class_level', 1)}"
    )


def _within_classes(places: dict[Folders, _Place], params: ReadingParams) -> dict[Folders, Folders]:
    """For each folder, the names between its class and itself that may mean something."""
    return {
        folder: tuple(
            name
            for name in folder[len(class_folder) :]
            if not (is_plain_folder(name) or is_part(name) or is_dated(name))
            if not (split and params.split_named(name))
        )
        for folder, (class_folder, split) in places.items()
    }


def _depth_doubt(
    images: Images, places: dict[Folders, _Place], within: dict[Folders, Folders]
) -> str | None:
    """A sign that the classes are further in."""
    inner: dict[str, set[str]] = defaultdict(set)  # by class
    sizes: Counter[str] = Counter()
    levels: dict[str, int] = {}
    flat = set()
    for folder, names in within.items():
        name = places[folder].class_folder[-1]
        sizes[name] += len(images.by_folder[folder])
        inner[name].update(names)
        levels |= {own: level for level, own in enumerate(names, 2)}
        if not names:
            flat.add(name)
    if len(sizes) < 2:
        return None

    def choice(names: list[str]) -> str:
        level = setting("class_level", levels[names[0]])
        return f"{level} takes the inner ones for classes, and 1 the outer"

    outer = sorted(sizes)
    uses = Counter(own for names in inner.values() for own in names)
    splits = sorted(filter(split_of_folder, uses))
    repeated = sorted(n for n, count in uses.items() if count > max(1, len(sizes) / 2))
    repeated = [name for name in repeated if name not in splits]
    ((largest, size),) = sizes.most_common(1)
    if len(splits) > 1:
        return f"there are splits ({some(splits)}) within {some(outer)}. {choice(splits)}"
    if len(repeated) > 1:
        as_splits = setting("split_names", f"{outer[0]}=train,{outer[1]}=test")
        return (
            f"{some(repeated)} recur within {some(outer)}. {choice(repeated)}. "
            f"If the outer ones are splits, say so, as in {as_splits}"
        )
    if copy := next((name for name in outer if len(inner[name] & sizes.keys()) > 1), None):
        return f"{copy} holds the other classes' folders again. Move it, or name it as the data"
    if len(inner[largest]) > 1 and largest not in flat and size > 0.9 * sizes.total():
        return f"nearly all images are in folders within {largest}. Name that folder as the data"
    # Numbered folders are patients, clips or visits.
    words = sorted(name for name in uses if not re.search(r"\d", name))
    if not flat and len(words) >= max(len(sizes), len(uses) / 2):
        return f"every image is in a folder such as {some(words, 3)}. {choice(words)}"
    return None


def _nesting_remarks(within: dict[Folders, Folders]) -> list[Problem]:
    if not within or not all(within.values()):
        return []
    level = setting("class_level", 2)
    cause = f"the folders within a class are merged. If they are the classes, set {level}"
    return [Problem.of_file("/".join([*min(within), ""]), "nested", cause)]
