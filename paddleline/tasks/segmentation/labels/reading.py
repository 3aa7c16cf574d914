"""From mask files or outlines to each image's mask, with a class for each of its values."""

from typing import NamedTuple

import numpy as np

from paddleline.data.names import class_finder, some
from paddleline.errors import UserError
from paddleline.image_labels.mask_files.pairs import Paired
from paddleline.image_labels.mask_files.reading import scanned, undrawable
from paddleline.image_labels.mask_files.scans import Scan, scan_of, values_of
from paddleline.image_labels.objects.annotations import Annotation
from paddleline.image_labels.objects.formats.labelme import IGNORED
from paddleline.image_labels.objects.listing import BoxListing
from paddleline.image_labels.objects.outlines import rectangle
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Listing, Problem, Unclear
from paddleline.tasks.segmentation.labels.legends import find_legend
from paddleline.tasks.segmentation.labels.meanings import BACKGROUND, meanings_of
from paddleline.tasks.segmentation.labels.params import PrepareParams
from paddleline.vision.images.masks import IGNORE
from paddleline.vision.images.params import Shape


class Mask(NamedTuple):
    scan: Scan
    names: list[str | None]  # for each of its values. None: ignored.
    origin: str  # its file


def read_masks(listing: Paired, images: list[Inspected], params: PrepareParams) -> dict[str, Mask]:
    """By image. It settles the listing's classes, and adds to its facts and problems."""
    files = listing.masks
    scans = dict(scanned(listing, [image.entry.file for image in images]))
    if not scans:
        return {}
    legend = find_legend(
        dict.fromkeys((listing.source, listing.holder)), min(files.values()), params
    )
    values = values_of(list(scans.values()), bool(legend and legend.has_colours))
    meanings = meanings_of(list(scans.values()), values, legend, params.ignore)
    listing.facts += meanings.facts
    _declare(listing, meanings.classes, params.classes)
    masks = {}
    for (file, scan), own in zip(scans.items(), values, strict=True):
        masks[file] = Mask(scan, [meanings.names[value] for value in own], files[file])
        strays = [n for value, n in zip(own, scan.pixels, strict=True) if value in meanings.strays]
        if strays:
            fate = "take the nearer class" if len(meanings.classes) == 2 else "are ignored"
            cause = f"{sum(strays):,} pixels have values that smoothing left at edges, and {fate}"
            listing.remarks.append(Problem.of_file(files[file], "stray_values", cause))
    for image in images:
        if image.entry.file not in files:
            blank = scan_of(np.zeros(image.shape, np.uint8))
            masks[image.entry.file] = Mask(blank, [meanings.classes[0]], "")
    return masks


def paint_masks(
    listing: BoxListing, images: list[Inspected], params: PrepareParams
) -> dict[str, Mask]:
    """Like `read_masks`. An object covers those before it, and the rest is background."""
    ignored = class_finder(params.ignore.split(","))
    names = list(dict.fromkeys([BACKGROUND, *listing.classes()]))
    _declare(listing, [name for name in names if not ignored(name)], params.classes)
    masks = {}
    for image in images:
        file, annotation = image.entry.file, listing.annotations[image.entry.file]
        try:
            scan = scan_of(_painted(annotation, image.shape, names))
        except (ValueError, TypeError, OverflowError) as error:
            listing.unusable.append(undrawable(file, annotation.listed_in, error))
            continue
        own = [None if n == IGNORE or ignored(names[n]) else names[n] for n in scan.numbers or ()]
        masks[file] = Mask(scan, own, annotation.listed_in)
        if not all(box.outline for box in annotation.boxes):
            cause = "an object has only a box, whose pixels are ignored"
            listing.remarks.append(Problem.of_file(file, "no_outline", cause))
    return masks


def _painted(annotation: Annotation, shape: Shape, names: list[str]) -> np.ndarray:
    canvas, scale = annotation.canvas(shape)
    for box in sorted(annotation.boxes, key=lambda box: bool(box.outline)):
        value = names.index(box.name) if box.outline else IGNORE
        (box.outline or rectangle(box.corners)).paint(canvas, value, scale)
    for name, outline in annotation.erased:
        outline.paint(canvas, IGNORE if name == IGNORED else 0, scale)
    return canvas


def _declare(listing: Listing, found: list[str], wanted: list[str]) -> None:
    """The user's names set the order. Background need not be among them."""
    named = class_finder(wanted)
    lacking = [name for name in found if not named(name)]
    if wanted and set(lacking) - {BACKGROUND}:
        raise UserError(f"prepare.classes lacks {some(lacking)}, which the data has.")
    own = {named(name) or name: name for name in found}
    listing.declared_classes = [own.get(name, name) for name in (*lacking, *wanted)]
    if len(listing.declared_classes) > IGNORE:
        raise Unclear(
            f"The masks have {len(found):,} classes, past the limit of {IGNORE}. "
            "Are they photos, or were they resized with blending?"
        )
