"""Labels and splits from the folders that images are filed in."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from paddleline.data.names import some
from paddleline.image_labels.images import Folders, Images
from paddleline.image_labels.layouts.folder_names import (
    children_of,
    is_dated,
    is_part,
    is_plain_folder,
    split_above,
    split_folders,
    split_of_folder,
    splits_among,
)
from paddleline.image_labels.params import ReadingParams
from paddleline.labels.listing import Entry, Listing, Problem
from paddleline.labels.params import setting
from paddleline.sources.filenames import Split, split_named, words_of
from paddleline.sources.text import tidy

LAYOUT = "folders"
_NO_CLASS = {"nolabel", "unlabeled", "unlabelled", "unsorted"}
_PIXELS = re.compile(r"\D{0,8}\d{2,4} ?(x ?\d{2,4}|px)|32|64|128|224|256|512|1024", re.IGNORECASE)
_HASH = re.compile(r"[\da-f-]{32,}")
_MAY_BE_CLASS = {"photos", "pics"}  # generic names, but classes beside `drawings`

Children = dict[Folders, set[str]]


class _Place(NamedTuple):
    """The class and the split of the images in one folder."""

    class_folder: Folders
    split: Split | None


def read_class_folders(images: Images, params: ReadingParams) -> Listing:
    """Label each image by its folder. Signs that the folders are not classes go in `doubts`."""
    children = children_of(images.by_folder)
    top = _wrapper(children, params)
    if params.class_level:
        return _listing(images, _places_at_level(images, top, params))

    places = _infer_places(images, children, top, params)
    listing = _listing(images, places)
    subfolders = _subfolders_of_classes(places, params)
    doubts = (
        _name_doubt(listing.classes()),
        _depth_doubt(_nesting(images, places, subfolders)),
        _lone_split_doubt(children, top, places),
    )
    listing.doubts = [doubt for doubt in doubts if doubt]
    listing.remarks += _nesting_remarks(subfolders)
    return listing


def _listing(images: Images, places: dict[Folders, _Place]) -> Listing:
    listing = Listing(LAYOUT, images.source)
    for folder, place in places.items():
        name = place.class_folder[-1]
        if "".join(words_of(name)) in _NO_CLASS:
            continue
        labels = (tidy(name),)  # shared between entries, which may number millions
        listing.entries += [Entry(file, labels, place.split) for file in images.by_folder[folder]]
    listing.merge_spellings()
    listing.empty_folders = _empty_folders(images, places)
    if listing.entries:
        example = listing.entries[0]
        listing.facts = [f"Layout: class folders, so {example.file} is {example.labels[0]}"]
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


def _places_at_level(images: Images, top: Folders, params: ReadingParams) -> dict[Folders, _Place]:
    """Take the classes from `class_level`, counted below `top`.

    Split folders and generic ones, such as `images`, do not count as levels.
    """
    assert params.class_level
    splits = split_folders(images.by_folder, params)
    places = {}
    for folder in images.by_folder:
        paths = [folder[:depth] for depth in range(len(top) + 1, len(folder) + 1)]
        levels = [path for path in paths if path not in splits and not is_plain_folder(path[-1])]
        if len(levels) >= params.class_level:
            places[folder] = _Place(levels[params.class_level - 1], split_above(folder, splits))
    return places


def _infer_places(
    images: Images, children: Children, top: Folders, params: ReadingParams
) -> dict[Folders, _Place]:
    """Take the outermost folders that are not splits for the classes."""
    splits = splits_among(children.get(top, ()), params)
    with_subfolders = {name for name in splits if (*top, name) in children}
    # A class may be called `train` too, but its images sit directly inside it.
    called_train = {name for name in splits if split_named(name) == "train"}
    if with_subfolders and called_train <= with_subfolders:
        return _splits_then_classes(images, children, top, splits)
    return _classes_first(images, top, params)


def _splits_then_classes(
    images: Images, children: Children, top: Folders, splits: dict[str, Split]
) -> dict[Folders, _Place]:
    """The layout `train/cat/1.jpg`."""
    places = {}
    for name, split in splits.items():
        root = _inside_split((*top, name), children)
        if _has_only_generic_child(root, children):
            continue
        for folder in images.by_folder:
            if len(folder) > len(root) and folder[: len(root)] == root:
                places[folder] = _Place(folder[: len(root) + 1], split)
    return places


def _classes_first(images: Images, top: Folders, params: ReadingParams) -> dict[Folders, _Place]:
    """The layout `cat/1.jpg`, or `cat/train/1.jpg` if every image is in such a split folder."""
    depth = len(top) + 1
    folders = [folder for folder in images.by_folder if len(folder) >= depth]
    has_splits = all(
        len(folder) > depth and params.split_named(folder[depth]) for folder in folders
    )
    places = {}
    for folder in folders:
        split = params.split_named(folder[depth]) if has_splits else None
        places[folder] = _Place(folder[:depth], split)
    return places


def _inside_split(folder: Folders, children: Children) -> Folders:
    """Skip the wrapping in `train/train/` and `train/images/`."""
    while _has_only_generic_child(folder, children):
        inner = (*folder, *children[folder])
        if inner not in children:
            break
        folder = inner
    return folder


def _has_only_generic_child(folder: Folders, children: Children) -> bool:
    """Whether the one subfolder repeats this folder's name, is a split or is like `images`."""
    names = children.get(folder, set())
    if len(names) != 1:
        return False
    (name,) = names
    return bool(name == folder[-1] or is_plain_folder(name) or split_of_folder(name))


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
    if len(classes) > 1 and all(map(_HASH.fullmatch, classes)):
        return f"the classes would be {some(classes, 2)}, which look like the ids of samples"
    if len(classes) > 1 and all(map(_PIXELS.fullmatch, classes)):
        return f"the classes would be {some(classes)}, which look like numbers of pixels"
    return None


def _lone_split_doubt(
    children: Children, top: Folders, places: dict[Folders, _Place]
) -> str | None:
    """A sign that a folder beside the only split, with the same classes, should be read too."""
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


def _subfolders_of_classes(
    places: dict[Folders, _Place], params: ReadingParams
) -> dict[Folders, Folders]:
    """For each folder, the names in its path below the class folder that could be classes too."""

    def may_be_class(name: str, split: Split | None) -> bool:
        if is_plain_folder(name) or is_part(name) or is_dated(name):
            return False
        return not (split and params.split_named(name))

    subfolders = {}
    for folder, place in places.items():
        below_class = folder[len(place.class_folder) :]
        subfolders[folder] = tuple(name for name in below_class if may_be_class(name, place.split))
    return subfolders


class _Nesting(NamedTuple):
    """What the class folders contain."""

    sizes: Counter[str]  # images, by class
    inner: dict[str, set[str]]  # subfolder names, by class
    levels: dict[str, int]  # by subfolder name: the class_level that would select it
    flat: set[str]  # the classes with images outside any subfolder


def _nesting(
    images: Images, places: dict[Folders, _Place], subfolders: dict[Folders, Folders]
) -> _Nesting:
    nesting = _Nesting(sizes=Counter(), inner=defaultdict(set), levels={}, flat=set())
    for folder, names in subfolders.items():
        class_name = places[folder].class_folder[-1]
        nesting.sizes[class_name] += len(images.by_folder[folder])
        nesting.inner[class_name].update(names)
        for level, name in enumerate(names, start=2):
            nesting.levels[name] = level
        if not names:
            nesting.flat.add(class_name)
    return nesting


def _depth_doubt(nesting: _Nesting) -> str | None:
    """A sign that the real classes are subfolders of those that were taken for classes."""
    sizes, inner, levels, flat = nesting
    if len(sizes) < 2:
        return None

    def advice(names: list[str]) -> str:
        level = setting("class_level", levels[names[0]])
        return f"{level} takes the inner ones for classes, and 1 the outer"

    outer = sorted(sizes)
    uses = Counter(name for names in inner.values() for name in names)
    splits = sorted(filter(split_of_folder, uses))
    if len(splits) > 1:
        return f"there are splits ({some(splits)}) within {some(outer)}. {advice(splits)}"

    in_most_classes = [name for name, count in uses.items() if count > max(1, len(sizes) / 2)]
    repeated = sorted(name for name in in_most_classes if name not in splits)
    if len(repeated) > 1:
        as_splits = setting("split_names", f"{outer[0]}=train,{outer[1]}=test")
        return (
            f"{some(repeated)} recur within {some(outer)}. {advice(repeated)}. "
            f"If the outer ones are splits, say so, as in {as_splits}"
        )

    for name in outer:
        if len(inner[name] & sizes.keys()) > 1:
            return f"{name} holds the other classes' folders again. Move it, or name it as the data"

    largest, size = sizes.most_common(1)[0]
    if len(inner[largest]) > 1 and largest not in flat and size > 0.9 * sizes.total():
        return f"nearly all files are in folders within {largest}. Name that folder as the data"

    # Numbered folders are patients, clips or visits.
    words = sorted(name for name in uses if not re.search(r"\d", name))
    if not flat and len(words) >= max(len(sizes), len(uses) / 2):
        return f"every file is in a folder such as {some(words, 3)}. {advice(words)}"
    return None


def _nesting_remarks(subfolders: dict[Folders, Folders]) -> list[Problem]:
    if not subfolders or not all(subfolders.values()):
        return []
    level = setting("class_level", 2)
    cause = f"the folders within a class are merged. If they are the classes, set {level}"
    return [Problem.of_file("/".join([*min(subfolders), ""]), "nested", cause)]
