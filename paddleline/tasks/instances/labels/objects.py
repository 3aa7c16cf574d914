"""The objects of each image, in the pixels of its upright form."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from paddleline.data.names import class_finder
from paddleline.image_labels.mask_files.pairs import Paired
from paddleline.image_labels.mask_files.reading import fitting, scanned, undrawable
from paddleline.image_labels.mask_files.scans import Scan, values_of
from paddleline.image_labels.objects.annotations import UNNAMED, Annotation
from paddleline.image_labels.objects.listing import BoxListing
from paddleline.image_labels.objects.outlines import rectangle
from paddleline.image_labels.params import MaskParams
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Problem, Unclear
from paddleline.vision.images.boxes import Kind
from paddleline.vision.images.masks import IGNORE
from paddleline.vision.images.patches import Patch

SOLID = 0.1  # of a value's pixels. With fewer in squares of 2x2, it is only a blend of others.


class Outlined(NamedTuple):
    name: str
    patch: Patch
    kind: Kind = Kind.PLAIN
    area: float = 0  # as the label file states it


def numbered_objects(
    listing: Paired, images: list[Inspected], params: MaskParams
) -> Iterator[tuple[Inspected, list[Outlined]]]:
    """Each value of a mask, other than 0 or black, is one object."""
    files = listing.masks
    if len(params.classes) > 1 or any("_instanceIds" in file for file in files.values()):
        raise Unclear(
            "Masks that number their objects are read as one class. For several, export the "
            "labels as COCO's JSON."
        )
    (name,) = listing.declared_classes = params.classes or [UNNAMED]
    listing.facts.append(f"Each value but 0 is one {name}. prepare.classes names the class")
    by_file = {image.entry.file: image for image in images}
    for file, scan in scanned(listing, list(by_file)):
        fit = fitting(scan.shape, files[file], by_file[file], listing)
        if fit:
            places = fit(scan.places())
            own = _objects_among(scan, files[file], listing.remarks)
            yield by_file[file], [Outlined(name, Patch.around(places == place)) for place in own]
    yield from ((image, []) for file, image in by_file.items() if file not in files)


def outlined_objects(
    listing: BoxListing, images: list[Inspected], params: MaskParams
) -> Iterator[tuple[Inspected, list[Outlined]]]:
    if params.classes:
        listing.declare_classes(params.classes)
    for image in images:
        file = image.entry.file
        annotation = listing.annotations[file]
        try:
            objects = _painted(annotation, image, listing)
        except (ValueError, TypeError, OverflowError) as error:
            listing.unusable.append(undrawable(file, annotation.listed_in, error))
            continue
        if not all(box.outline for box in annotation.boxes):
            cause = "an object has only a box, so it is neither learned nor scored"
            listing.remarks.append(Problem.of_file(file, "no_outline", cause))
        if objects is not None:
            yield image, objects


def _objects_among(scan: Scan, file: str, remarks: list[Problem]) -> list[int]:
    (values,) = values_of([scan], by_colour=False)
    # Pascal VOC draws a band of 255 around each object. Beside 0 alone, 255 is the object.
    skipped = {0, (0, 0, 0), *[IGNORE] * (1 in values and IGNORE - 1 not in values)}
    places = [place for place, value in enumerate(values) if value not in skipped]
    solid = [place for place in places if scan.solid[place] >= SOLID * scan.pixels[place]]
    if len(solid) < len(places):
        cause = (
            f"{len(places) - len(solid):,} values occur only as specks or lines, and are dropped"
        )
        remarks.append(Problem.of_file(file, "stray_values", cause))
    return solid


def _painted(
    annotation: Annotation, image: Inspected, listing: BoxListing
) -> list[Outlined] | None:
    canvas, scale = annotation.canvas(image.shape)
    fit = fitting(canvas.shape, annotation.listed_in, image, listing)
    if not fit:
        return None
    named = class_finder(listing.classes())
    objects = []
    for box in annotation.boxes:
        canvas[:] = 0
        (box.outline or rectangle(box.corners)).paint(canvas, 1, scale)
        kind = box.kind if box.outline else Kind.CROWD
        area = box.area * math.prod(image.shape) / canvas.size
        objects.append(Outlined(named(box.name) or box.name, Patch.around(fit(canvas)), kind, area))
    return objects
