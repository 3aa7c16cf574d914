"""Recognises folder names that are not classes: splits, and generic ones such as `images`."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from paddleline.image_labels.images import Folders
from paddleline.image_labels.params import ReadingParams
from paddleline.sources.filenames import Split, split_named, words_of

_IMAGES = set("image images img imgs jpg jpeg jpegimages png photos pics data dataset".split())
_FILLER = _IMAGES | set(
    "set sets split folder dir file files list sample samples v video videos clips".split()
)
_PARTS = set("part parts batch chunk shard fold folder set images imgs disk archive upload".split())
_DATED = re.compile(r"(19|20)\d\d([-_.]?[01]\d([-_.]?[0-3]\d)?)?")
_CAMERA_ROLL = re.compile(r"\d{3}[A-Z_]{5}")


def split_in(name: str) -> Split | None:
    """The split that is named anywhere in `name`, as in `ISIC_Training_Input` or `train_val`."""
    splits = set(filter(None, map(split_named, words_of(name))))
    if splits == {"train", "val"}:
        return "train"
    return splits.pop() if len(splits) == 1 else None


def split_of_folder(name: str) -> Split | None:
    """`training_set` and `val2017` are splits. `test tube` is not."""
    is_plain = all(word in _FILLER or word.isdecimal() for word in other_words(name))
    return split_in(name) if is_plain else None


def other_words(name: str) -> tuple[str, ...]:
    """The words of a name, without those that name a split."""
    return tuple(word for word in words_of(name) if not split_named(word))


def splits_among(siblings: Collection[str], params: ReadingParams) -> dict[str, Split]:
    """Names that differ only in a split's word, as `seg_train` and `seg_test`, are splits too."""
    splits = {name: params.split_named(name) or split_of_folder(name) for name in siblings}
    alike: dict[tuple[str, ...], dict[str, Split]] = defaultdict(dict)
    for name in siblings:
        split = split_in(name)
        if split:
            alike[other_words(name)][name] = split
    for family in alike.values():
        if len(set(family.values())) > 1:
            splits |= {name: splits[name] or split for name, split in family.items()}
    return {name: split for name, split in splits.items() if split}


def split_folders(folders: Iterable[Folders], params: ReadingParams) -> dict[Folders, Split]:
    """The folders that are splits, at any depth. A lone `train` beside `bus` is not one."""
    found: dict[Folders, Split] = {}
    for parent, names in children_of(folders).items():
        splits = splits_among(names, params)
        if len(set(splits.values())) > 1 or len(splits) == len(names):
            found |= {(*parent, name): split for name, split in splits.items()}
    return found


def split_above(folder: Folders, splits: dict[Folders, Split]) -> Split | None:
    """The split that holds `folder`. The innermost wins, as an archive may be called `train`."""
    for depth in range(len(folder), 0, -1):
        if folder[:depth] in splits:
            return splits[folder[:depth]]
    return None


def children_of(folders: Iterable[Folders]) -> dict[Folders, set[str]]:
    children = defaultdict(set)
    for folder in folders:
        for depth, name in enumerate(folder):
            children[folder[:depth]].add(name)
    return dict(children)


def is_plain_folder(name: str) -> bool:
    """Whether it is called `images`, or the like."""
    words = words_of(name)
    return not _IMAGES.isdisjoint(words) and all(w in _FILLER or w.isdecimal() for w in words)


def is_part(name: str) -> bool:
    """Whether it is one of a series, as `part_1`, `100APPLE` and `2024-05-01` are."""
    words = words_of(name)
    is_numbered = len(words) >= 2 and words[-2] in _PARTS and words[-1].isdecimal()
    is_day = len(name) >= len("20240501") and _DATED.match(name)
    return bool(is_numbered or is_day or _CAMERA_ROLL.fullmatch(name))


def is_dated(name: str) -> bool:
    return bool(_DATED.fullmatch(name))
