"""Tells masks from photos. A mask shares its photo's name, and is made of flat regions."""

import re
from contextlib import suppress
from itertools import permutations

import numpy as np

from paddleline.image_labels.images import Images
from paddleline.sources.filenames import stem_of
from paddleline.sources.source import Source
from paddleline.vision.images.decode import ImageError, decode

_WORDS = "masks?|labels?|labelids|annot[a-z]*|anns?|gt[a-z]*|ground.?truths?|trimaps?|seg[a-z]*"
_WORDS += "|semantic|instances?"
_MASK_FOLDER = re.compile(rf"(?<![a-z])(?:train|val|test|ped)?(?:{_WORDS})(?![a-z])", re.I)
_MASK_ENDING = re.compile(rf"[-_. ](?:{_WORDS}|L)(?:[-_][a-z]*\d?)?$", re.I)
_PHOTO_ENDING = re.compile(r"[-_](?:leftImg8bit|sat|image|img|rgb)$")
_FLAT = 0.85  # the share of pixels that equal their neighbour
_MOST_IDS = 64
_FEW_FOLDERS = 8
_SAMPLES = 3


def named_masks(images: Images) -> set[str]:
    """The files that are named as masks, if most have a photo and a sample looks like masks."""
    suspects = named_like_masks(images)
    if not suspects:
        return set()
    photos = {shared_stem(file): file for file in images.files if file not in suspects}
    pairs = []
    for file in sorted(suspects):
        photo = photos.get(shared_stem(file))
        if photo:
            pairs.append((file, photo))
    if len(pairs) < len(suspects) / 2 or not are_masks(pairs, images.source):
        return set()
    return suspects


def named_like_masks(images: Images) -> set[str]:
    found = set()
    for folder, files in images.by_folder.items():
        in_mask_folder = any(_is_mask_folder(name, images) for name in folder[-3:])
        for file in files:
            if in_mask_folder or _MASK_ENDING.search(stem_of(file)):
                found.add(file)
    return found


def unnamed_masks(images: Images) -> str | None:
    """A folder that seems to hold the masks of another, under whatever name."""
    if len(images.by_folder) > _FEW_FOLDERS:
        return None
    by_stem = {}
    for folder, files in images.by_folder.items():
        by_stem[folder] = {stem_of(file): file for file in files}
    for (folder, masks), (_, photos) in permutations(by_stem.items(), 2):
        if masks.keys() != photos.keys():
            continue
        pairs = [(masks[stem], photos[stem]) for stem in masks]
        if _may_be_mask(*pairs[0], images.source) and are_masks(pairs, images.source):
            return "/".join([*folder, ""])
    return None


def _is_mask_folder(name: str, images: Images) -> bool:
    """A folder that holds every image, such as `segmentation_data`, does not count."""
    holds_everything = all(name in folder for folder in images.by_folder)
    return not holds_everything and bool(_MASK_FOLDER.search(name))


def _may_be_mask(file: str, photo: str, source: Source) -> bool:
    """A drawing is flat too. A mask is in a format of its own, or holds small class ids."""
    suffix = file.rpartition(".")[2].lower()
    photo_suffix = photo.rpartition(".")[2].lower()
    if suffix in ("jpg", "jpeg"):
        return False
    with suppress(ImageError, OSError):
        return suffix != photo_suffix or 0 < decode(source.read(file)).max() < _MOST_IDS
    return False


def shared_stem(file: str) -> str:
    """The part of the name that a photo and its mask have in common."""
    return _PHOTO_ENDING.sub("", _MASK_ENDING.sub("", stem_of(file)))


def are_masks(pairs: list[tuple[str, str]], source: Source) -> bool:
    sample = pairs[:: max(1, len(pairs) // _SAMPLES)][:_SAMPLES]
    files = sorted({file for pair in sample for file in pair}, key=source.position)
    is_flat = {file: _flatness(file, source) > _FLAT for file in files}
    return sum(is_flat[mask] and not is_flat[photo] for mask, photo in sample) > len(sample) / 2


def _flatness(file: str, source: Source) -> float:
    with suppress(ImageError, OSError):
        pixels = decode(source.read(file))
        return float(np.mean((pixels[:, 1:] == pixels[:, :-1]).all(axis=2)))
    return 0
