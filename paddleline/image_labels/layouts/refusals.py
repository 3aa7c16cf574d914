"""The errors for a source whose labels are ambiguous or unsupported, each with its remedy."""

from collections.abc import Iterator

from paddleline.data.names import some
from paddleline.image_labels.images import Images
from paddleline.image_labels.layouts import class_folders
from paddleline.image_labels.layouts.boxes import match_classes, shapes_beside
from paddleline.image_labels.layouts.label_files import SUFFIXES, LabelFiles
from paddleline.image_labels.masks import unnamed_masks
from paddleline.image_labels.params import ReadingParams
from paddleline.labels.listing import Listing, Unclear
from paddleline.labels.params import setting
from paddleline.labels.tables.columns import no_labels

AS_FOLDERS = setting("layout", class_folders.LAYOUT)
_FOR_SEGMENTATION = "docs/masks.md says how those are paired with their images."
_FOR_DETECTION = "docs/detection.md lists the forms that are read. Export any other as COCO."


def folders_or(folders: Listing, other: str) -> Unclear:
    return undecided(
        [f"The folders give {some(folders.classes())}. For those, set {AS_FOLDERS}.", other]
    )


def undecided(reasons: list[str]) -> Unclear:
    return Unclear("\n  ".join(["It is not clear how the files are labelled.", *reasons]))


def refuse_shapes(images: Images, masks: set[str], files: LabelFiles, folders: Listing) -> None:
    """Raise if the labels are boxes, outlines or masks."""
    anyway = f" To take the folders for classes, set {AS_FOLDERS}." if folders.is_plausible else ""
    beside = shapes_beside(files.sidecars, images.source)
    shapes = [*files.shapes, *beside.values()]
    if shapes and not (folders.is_plausible and match_classes(beside, folders)):
        file, form, _ = shapes[0]
        raise Unclear(
            f"The labels are boxes or outlines ({form}, as in {file}). {_FOR_DETECTION}{anyway}"
        )
    example = min(masks) if masks and not folders.is_plausible else unnamed_masks(images)
    if example:
        raise Unclear(f"The labels are masks (as in {example}). {_FOR_SEGMENTATION}{anyway}")


def why_unread(files: LabelFiles, images: Images, params: ReadingParams) -> Iterator[str]:
    """Yield the reason why each possible label file gave no labels."""
    for name, table in files.tables.items():
        if params.label_column:
            table.columns(params.label_column)  # raises if the column is missing
        if table.header:
            yield no_labels(table)
        elif files.is_given or not files.split_of(name):
            yield images.no_list_in(name)
    yield from map(str, files.faults.values())
    for name in files.others:
        if name.lower().endswith(SUFFIXES):
            yield f"{name} names none of the {images.noun}s. Each of its rows needs a file's name."
        else:
            yield f"{name} is in a format that is not read. Save it as CSV, xlsx or JSON."
    if files.sidecars:
        yield (
            f"Each {images.noun} has a file of its own, such as {min(files.sidecars.values())}. "
            "Gather their labels into one table."
        )
