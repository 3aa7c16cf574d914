"""What the tasks with masks share in reading them: from files, or else from outlines."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from paddleline.console import progress
from paddleline.errors import UserError
from paddleline.image_labels.mask_files.pairs import Paired, pair_masks
from paddleline.image_labels.mask_files.scans import Scan, Value, scan_file, values_of
from paddleline.image_labels.objects.files import NoObjects
from paddleline.image_labels.objects.listing import BoxListing, list_boxes
from paddleline.image_labels.params import MASKS, MaskParams
from paddleline.labels.files import LabelFile
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Problem, Unclear
from paddleline.sources.parallel import map_files
from paddleline.vision.images.decode import orientation
from paddleline.vision.images.masks import IGNORE, resized

SAME_ASPECT = 0.02
MANY_COUNTS = 4  # with fewer, the masks may hold classes that lie within each other
LEGEND_FILES = re.compile(
    r"_?(class(es)?|labels?)(_?(names|list|dict|map|colou?rs))?(_seg)?\.(txt|csv|tsv)"
    r"|(autosave_label|objectInfo150)\.txt",
    re.I,
)
_SAMPLES = 60
_MIRRORED_AXES = {5: (), 6: (1,), 7: (0, 1), 8: (0,)}  # by EXIF's orientation, once transposed

Listed = Paired | BoxListing


def kind_of_masks(source: Path, labels: Path | None) -> Literal["classes", "objects"] | None:
    """What the values in the data's mask files stand for, if it has such files. From a sample."""
    params = MaskParams(source=source, **({"labels": labels} if labels else {}))
    try:
        paired = pair_masks(params, surely=True)
    except Unclear:  # there are masks, but which is whose is not clear
        return "classes"
    if not paired:
        return None
    legends = (
        name for name in paired.source.names if LEGEND_FILES.fullmatch(name.rpartition("/")[2])
    )
    if any(len(list(LabelFile(paired.source, name).listed())) > 2 for name in legends):
        return "classes"
    sample = sorted(paired.masks)[:: len(paired.masks) // _SAMPLES + 1]
    scans = [scan for _, scan in scanned(paired, sample)]
    return "objects" if number_their_objects(values_of(scans, by_colour=False)) else "classes"


def number_their_objects(by_mask: list[list[Value]]) -> bool:
    """Whether every mask counts up from 0 without a gap, each as far as it needs."""
    numbers = [[value for value in own if value != IGNORE] for own in by_mask]
    counts = all(own == list(range(len(own))) for own in numbers)
    return counts and len({len(own) for own in numbers if len(own) > 1}) >= MANY_COUNTS


def list_masks(params: MaskParams, of_objects: bool = False) -> Listed:
    paired = pair_masks(params, of_objects=of_objects) if params.layout in ("auto", MASKS) else None
    if paired:
        return paired
    if params.layout == MASKS:
        raise Unclear("No image has a mask of its name. See docs/masks.md for the layouts.")
    try:
        listed = list_boxes(params.for_objects())
    except NoObjects:
        cause = "No image has a mask of its name, and no file holds outlines in a form that is read"
        raise Unclear(
            f"{cause}. See docs/masks.md. Save run lengths in a table as PNG or COCO."
        ) from None
    if not any(box.outline for own in listed.annotations.values() for box in own.boxes):
        raise Unclear("The labels are boxes without outlines, so they give no masks.")
    listed.facts[0] = listed.facts[0].replace("boxes", "outlines", 1)
    return listed


def scanned(paired: Paired, images: list[str]) -> Iterator[tuple[str, Scan]]:
    """Those of the images whose masks can be read. The others go into the listing's problems."""
    holder, files = paired.holder, paired.masks
    order = sorted(files.keys() & images, key=lambda file: holder.position(files[file]))

    def contents() -> Iterator[bytes]:
        with progress("checking masks", len(order)) as advance:
            for file in order:
                advance()
                try:
                    yield holder.read(files[file])
                except (OSError, UserError):
                    yield b""

    for place, scan in enumerate(map_files(scan_file, contents())):
        file = order[place]
        if isinstance(scan, str):
            cause = f"its mask, {files[file]}, cannot be used: {scan}"
            paired.unusable.append(Problem.of_file(file, "unreadable_labels", cause))
        else:
            yield file, scan


def fitting(
    shape: tuple[int, ...], origin: str, image: Inspected, listing: Listed
) -> Callable[[np.ndarray], np.ndarray] | None:
    """What brings a mask of this shape onto the upright image, if anything can."""
    if shape == image.shape:
        return np.asarray
    file = image.entry.file
    cause = "it is {1}x{0}, but {4} is for {3}x{2}".format(*image.shape, *shape, origin)
    if _same_aspect(shape, image.shape):
        listing.remarks.append(Problem.of_file(file, "size_mismatch", f"{cause}, and is scaled"))
        return partial(resized, shape=image.shape)
    axes = _MIRRORED_AXES.get(orientation(listing.source.read(file)))
    if axes is not None and _same_aspect(shape[::-1], image.shape):
        cause = "its mask was drawn before its EXIF rotation, and is turned"
        listing.remarks.append(Problem.of_file(file, "rotated", cause))
        return lambda mask: resized(np.flip(mask.T, axes).copy(), image.shape)
    listing.unusable.append(Problem.of_file(file, "size_mismatch", f"{cause}. It is left out"))
    return None


def undrawable(file: str, listed_in: str, error: Exception) -> Problem:
    cause = f"its outlines in {listed_in} cannot be drawn: {error}"
    return Problem.of_file(file, "unreadable_labels", cause)


def _same_aspect(shape: tuple[int, ...], other: tuple[int, ...]) -> bool:
    return abs(shape[0] * other[1] / (shape[1] * other[0]) - 1) < SAME_ASPECT
