"""Images that lie in one heap, with no labels, and whether each holds a pair."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from paddleline.errors import BadInput, UserError
from paddleline.generative.pictures import halves, is_grey, resized
from paddleline.image_labels.images import Images, open_source
from paddleline.image_labels.pairing import Pairing
from paddleline.image_labels.params import ClassParams, TableParams
from paddleline.labels.listing import Entry, Listing
from paddleline.sources.filenames import words_of
from paddleline.sources.source import Source
from paddleline.vision.images.decode import Pixels, decode
from paddleline.vision.images.files import has_image_suffix

SAMPLED = 24  # files, from which the whole is judged
SEAM = 3  # times the usual step between two columns, at the middle of a pair
SAME_PICTURE = 0.95  # the correlation of two halves
_NOTICES = ("readme", "licen", "copying", "notice")


def images_of(params: ClassParams) -> Images:
    source = open_source(params.source, params.name_encoding or params.encoding)
    return Images(source, list(filter(has_image_suffix, source.names)))


def plain_name(folder: str, params: TableParams) -> str:
    """A folder's words, without any that names a split. `trainA` is `a`."""
    if params.split_named(folder):
        return ""
    return " ".join(word for word in words_of(folder) if not params.split_named(word))


def are_one_heap(images: Images, params: TableParams) -> bool:
    """Whether they share one folder, apart from splits."""
    places = {tuple(plain_name(own, params) for own in folder) for folder in images.by_folder}
    return len({tuple(filter(None, place)) for place in places}) == 1


def has_only_images(source: Source) -> bool:
    others = (
        name.rpartition("/")[2].lower() for name in source.names if not has_image_suffix(name)
    )
    return all(not name or name.startswith(_NOTICES) for name in others)


def plain_entries(images: Images, params: TableParams) -> list[Entry]:
    pairing = Pairing(images, params)
    return [Entry(file, (), pairing.split_in_path(file)) for file in images.files]


def spread(files: Sequence[str]) -> Sequence[str]:
    return files[:: len(files) // SAMPLED + 1]


def opened(source: Source, files: Sequence[str]) -> Iterator[tuple[str, Pixels]]:
    """Those that can be. The audit names the others."""
    for file in sorted(files, key=source.position):
        with suppress(BadInput, OSError):
            yield file, decode(source.read(file))


def shapes_of(listing: Listing) -> np.ndarray:
    """Of some of its images."""
    files = spread([entry.file for entry in listing.entries])
    shapes = [pixels.shape[:2] for _, pixels in opened(listing.source, files)]
    if not shapes:
        raise UserError("None of the files that were tried can be opened as an image.")
    return np.array(shapes, float)


def channels_of(source: Source, files: Sequence[str]) -> int:
    return 1 if all(is_grey(pixels) for _, pixels in opened(source, files)) else 3


def are_side_by_side(images: Images) -> bool:
    """Whether most files are twice as wide as high, have a seam, or show one picture twice."""
    signs = [_is_pair(pixels) for _, pixels in opened(images.source, spread(images.files))]
    return sum(signs) > 0.75 * len(signs)


def _is_pair(pixels: Pixels) -> bool:
    height, width = pixels.shape[:2]
    if width == 2 * height or width % 2:
        return width == 2 * height
    left, right = (resized(own, (16, 16)).ravel() for own in halves(pixels, "left"))
    if left.std() and right.std() and np.corrcoef(left, right)[0, 1] > SAME_PICTURE:
        return True
    steps = np.abs(np.diff(pixels[:: height // 64 + 1].astype(np.int16), axis=1)).mean((0, 2))
    return bool(steps[width // 2 - 1] > SEAM * steps.mean() and steps.argmax() == width // 2 - 1)
