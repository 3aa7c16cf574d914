"""Tells masks from photos. A mask shares its photo's name, and is made of flat regions."""

import re
from collections import defaultdict
from contextlib import suppress
from itertools import permutations

import numpy as np

from paddleline.sources.filenames import stem_of
from paddleline.sources.source import Source
from paddleline.vision.images.decode import ImageError, decode
from paddleline.vision.labels.images import Images

_WORDS = "masks?|labels?|labelids|annot[a-z]*|anns?|gt[a-z]*|ground.?truths?|trimaps?|seg[a-z]*"
_MASK_FOLDER = re.compile(rf"(?<![a-z])(?:train|val|test|ped)?(?:{_WORDS})(?![a-z])", re.I)
_MASK_ENDING = re.compile(rf"[-_. ](?:{_WORDS}|L)(?:[-_][a-z]*\d?)?$", re.I)
_PHOTO_ENDING = re.compile(r"[-_](?:leftImg8bit|sat|image|img|rgb)$")
_FLAT = 0.85  # the share of pixels that equal their neighbour
_MOST_IDS = 64
_FEW_FOLDERS = 8
_SAMPLES = 3


def named_masks(images: Images) -> set[str]:
    """The masks whose name, or whose folder's, says so."""
    suspects = defaultdict(list)  # by folder
    for folder, files in images.by_folder.items():
        is_named = any(_MASK_FOLDER.search(name) for name in folder[-3:] if _tells(name, images))
        for file in files:
            if is_named or _MASK_ENDING.search(stem_of(file)):
                suspects[folder].append(file)
    if not suspects:
        return set()
    all_suspects = {file for files in suspects.values() for file in files}
    photos = {_bare(file): file for file in images.files if file not in all_suspects}
    pairs = [(file, photos[_bare(file)]) for file in sorted(all_suspects) if _bare(file) in photos]
    if len(pairs) < len(all_suspects) / 2 or not _are_masks(pairs, images.source):
        return set()
    return all_suspects


def unnamed_masks(images: Images) -> str | None:
    """A folder that seems to hold the masks of another, under whatever name."""
    if len(images.by_folder) > _FEW_FOLDERS:
        return None
    by_stem = {
        folder: {stem_of(file): file for file in files}
        for folder, files in images.by_folder.items()
    }
    for (folder, own), (_, theirs) in permutations(by_stem.items(), 2):
        if own.keys() != theirs.keys():
            continue
        pairs = [(own[stem], theirs[stem]) for stem in own]
        if _may_be_mask(*pairs[0], images.source) and _are_masks(pairs, images.source):
            return "/".join([*folder, ""])
    return None


def _tells(name: str, images: Images) -> bool:
    """A folder that holds everything, such as `segmentation_data`, sets nothing apart."""
    return not all(name in folder for folder in images.by_folder)


def _may_be_mask(file: str, photo: str, source: Source) -> bool:
    """A drawing is flat too. A mask is in a format of its own, or holds small class ids."""
    suffix, photos_suffix = (name.rpartition(".")[2].lower() for name in (file, photo))
    if suffix in ("jpg", "jpeg"):
        return False
    with suppress(ImageError, OSError):
        return suffix != photos_suffix or 0 < decode(source.read(file)).max() < _MOST_IDS
    return False


def _bare(file: str) -> str:
    return _PHOTO_ENDING.sub("", _MASK_ENDING.sub("", stem_of(file)))


def _are_masks(pairs: list[tuple[str, str]], source: Source) -> bool:
    sample = pairs[:: max(1, len(pairs) // _SAMPLES)][:_SAMPLES]
    files = sorted({file for pair in sample for file in pair}, key=source.position)
    is_flat = {file: _flatness(file, source) > _FLAT for file in files}
    return sum(is_flat[mask] and not is_flat[photo] for mask, photo in sample) > len(sample) / 2


def _flatness(file: str, source: Source) -> float:
    with suppress(ImageError, OSError):
        pixels = decode(source.read(file))
        return float(np.mean((pixels[:, 1:] == pixels[:, :-1]).all(axis=2)))
    return 0
