"""Pairs images with the files of their masks."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import ClassVar

from paddleline.config.section import given
from paddleline.data.names import some
from paddleline.errors import UserError
from paddleline.image_labels.images import Images, folded, open_source, plain_path
from paddleline.image_labels.masks import (
    are_masks,
    named_like_masks,
    named_masks,
    shared_stem,
    unnamed_masks,
)
from paddleline.image_labels.objects.annotations import Reading
from paddleline.image_labels.objects.given_splits import listed_splits
from paddleline.image_labels.pairing import Pairing, is_for_viewing
from paddleline.image_labels.params import MASKS, MaskParams
from paddleline.image_labels.prelabelled import Prelabelled
from paddleline.labels.files import LabelFile
from paddleline.labels.listing import Entry, Listing, Problem, Unclear
from paddleline.labels.params import setting
from paddleline.sources.archives import is_archive
from paddleline.sources.filenames import Split, split_of_list, stem_of
from paddleline.sources.source import Source
from paddleline.vision.images.files import has_image_suffix

# Data sets keep several forms of each mask. Those with ids of classes come first.
_FORMS = (
    "labeltrainids",
    "labelids",
    "class",
    r"^(?!.*(colou?r|rgb|object|instance))",
    "colou?r|rgb",
)


@dataclass(kw_only=True)
class Paired(Listing):
    by_file: ClassVar[None] = None  # each set of mask files has its own values for the classes

    holder: Source  # of the masks
    masks: dict[str, str]  # by image. One that lacks a mask is all background.


def pair_masks(params: MaskParams, surely: bool = False, of_objects: bool = False) -> Paired | None:
    """None if no image has a mask. With `surely`, files must also look like masks."""
    source = open_source(params.source, params.name_encoding or params.encoding)
    labels = given(params.labels)
    if labels and not (labels.is_dir() or is_archive(labels)):
        return None
    holder = open_source(labels) if labels else source
    images = _images_in(source)
    rows = [] if labels else list(_listed_pairs(source, params))
    listed = {image: mask for image, mask, _ in rows}
    found = set(listed.values()) or _mask_files(source, holder, images, params, surely)
    if labels and labels.resolve().is_relative_to(source.path.resolve()):
        inside = labels.resolve().relative_to(source.path.resolve())
        images = [file for file in images if not PurePosixPath(file).is_relative_to(inside)]
    others = set() if labels else found | (named_like_masks(Images(source, images)) - set(listed))
    photos = Images(source, [file for file in images if file not in others])

    listing = Paired(MASKS, source, holder=holder, masks={})
    masks = listing.masks = listed or _by_name(_best_form(found, of_objects), photos.files, listing)
    if not masks:
        return None
    spare = [file for file in photos.files if file not in masks]
    if (
        not listed
        and not params.label_file
        and len(spare) >= len(masks)
        and are_masks(list(zip(spare, masks, strict=False)), source)
    ):
        raise Unclear(
            f"Both {min(masks.values())} and {spare[0]} look like masks. Keep one kind, named as "
            f"its image is, or choose with {setting('label_file')}, as in 'masks/*.png'."
        )
    listing.facts.append(f"Labels: {len(masks):,} masks, such as {min(masks.values())}")
    pairing = Pairing(photos, params)
    reading = Reading(photos, holder, params.for_objects())
    splits = listed_splits(reading, pairing, set(), "segmentation")
    splits = {image: split for image, _, split in rows} | splits
    for file in sorted(photos.files):
        if file in masks or params.unlisted == "background":
            listing.entries.append(Entry(file, (), splits.get(file) or pairing.split_in_path(file)))
        else:
            cause = f"has no mask, and is left out. See {setting('unlisted', 'background')}"
            listing.remarks.append(Problem.of_file(file, "no_mask", cause))
    return listing


def _images_in(source: Source) -> list[str]:
    images = list(filter(has_image_suffix, source.names))
    return [file for file in images if not is_for_viewing(file)] or images


def _mask_files(
    source: Source, holder: Source, files: list[str], params: MaskParams, surely: bool
) -> set[str]:
    own = _images_in(holder)
    predicted = set(filter(holder.has, Prelabelled(holder).written(".png")))
    if predicted and not params.label_file:
        return predicted
    if params.label_file and has_image_suffix(params.label_file.replace("*", ".png")):
        return {file for file in own if fnmatchcase(file, params.label_file)}
    if holder is not source:
        return set(own)
    images = Images(source, files)
    named = named_masks(images) if surely else named_like_masks(images)
    folder = None if named else unnamed_masks(images)
    return set(images.by_folder[tuple(folder.split("/")[:-1])]) if folder else named


def _listed_pairs(source: Source, params: MaskParams) -> Iterator[tuple[str, str, Split]]:
    """From PaddleSeg's lists, whose lines hold an image and its mask."""
    for name in source.names:
        split = name.lower().endswith(".txt") and split_of_list(name)
        if split:
            try:
                lines = list(LabelFile(source, name, params.encoding).listed())
            except UserError:  # no list of pairs, whatever else it may be
                continue
            for _, line in lines:
                paths = re.split(r"(?<=\.\w{3})[\s,;|]+|(?<=\.\w{4})[\s,;|]+", line.strip())
                if len(paths) != 2 or not all(map(has_image_suffix, paths)):
                    break
                files = [_located(path, name, source) for path in paths]
                if all(files):
                    yield files[0], files[1], split


def _located(written: str, listed_in: str, source: Source) -> str:
    """A path starts at its list, or at any folder above or outside the data."""
    parts = plain_path(written).split("/")
    for start in range(len(parts)):
        for folder in PurePosixPath(listed_in).parents:
            file = folder.joinpath(*parts[start:]).as_posix()
            if source.has(file):
                return file
    return ""


def _best_form(files: set[str], of_objects: bool) -> list[str]:
    """Each is judged by its folder, and by the ending that its name has beyond its image's."""
    marks = {
        file: (PurePosixPath(file).parent.name + stem_of(file)[len(shared_stem(file)) :]).lower()
        for file in sorted(files)
    }
    patterns = ("object|instance",) * of_objects + _FORMS
    forms = ([file for file in marks if re.search(form, marks[file])] for form in patterns)
    return next(filter(None, forms), list(marks))


def _by_name(masks: list[str], photos: list[str], listing: Listing) -> dict[str, str]:
    by_stem = defaultdict(list)
    for photo in photos:
        by_stem[folded(shared_stem(photo))].append(photo)
    pairs: dict[str, str] = {}
    for mask in masks:
        # As in trainannot/, which goes with train/.
        merits = {
            photo: sum(len(part) for part in folded(photo).split("/")[:-1] if part in folded(mask))
            for photo in by_stem[folded(shared_stem(mask))]
        }
        best = [photo for photo, merit in merits.items() if merit == max(merits.values())]
        if not best:
            listing.remarks.append(Problem.of_file(mask, "no_image", "no image has this name"))
        elif len(best) > 1:
            raise Unclear(f"{mask} could be the mask of any of {some(best)}. Keep only one.")
        elif pairs.setdefault(best[0], mask) != mask:
            raise Unclear(
                f"{best[0]} has two masks, {pairs[best[0]]} and {mask}. Merge them, or choose "
                f"with {setting('label_file')}, which takes a pattern such as 'masks/*.png'."
            )
    return pairs
