"""Reports the files of a source that the chosen layout did not use."""

from collections.abc import Iterator

from paddleline.image_labels.images import Images
from paddleline.image_labels.layouts import listed
from paddleline.image_labels.layouts.label_files import LabelFiles
from paddleline.labels.listing import Listing, Problem

_CAUSES = {
    "folders": "it is not in a class folder",
    "names": "its name holds no label",
    "table": "no label file lists it",
}


def leftovers(
    listing: Listing, images: Images, masks: set[str], files: LabelFiles
) -> Iterator[Problem]:
    yield from listing.source_problems()
    yield from _unused_label_files(listing, files)
    yield from _unused_images(listing, images, masks)


def _unused_label_files(listing: Listing, files: LabelFiles) -> Iterator[Problem]:
    shape_files = [shapes.file for shapes in files.shapes]
    for name in sorted([*files.tables, *files.faults, *files.others, *shape_files]):
        if files.holder.path / name not in listing.label_files:
            why = f" ({files.faults[name]})" if name in files.faults else ""
            yield Problem.of_file(name, "unused", f"no labels or splits were taken from it{why}")


def _unused_images(listing: Listing, images: Images, masks: set[str]) -> Iterator[Problem]:
    used = {entry.file for entry in listing.entries} | {p.file for p in listing.unusable}
    kind = "unlisted" if listing.layout == listed.LAYOUT else "unlabelled"
    cause = _CAUSES[listing.layout]
    if listing.layout != listed.LAYOUT and any(entry.split for entry in listing.entries):
        cause = cause.replace("a class folder", "a split and class folder")
    for file in images.files:
        if file not in used:
            yield Problem.of_file(file, kind, f"left out, as {cause}")
    for file in sorted(masks - used):
        yield Problem.of_file(file, "mask", "left out, as it is another image's mask")
