"""What a few pairs of images say of all: whether they belong together, and which is the input."""

from collections.abc import Sequence

import cv2
import numpy as np

from paddleline.generative.pictures import is_grey, resized, with_channels
from paddleline.vision.images.decode import Pixels

Pair = tuple[Pixels, Pixels]

THUMBNAIL = (32, 32)
ALIKE = 0.8  # the correlation of two thumbnails, where one image is a cleaner form of the other
ROUGHER = 1.2  # times the other's steps between pixels
BLURRED = 0.3  # the correlation between what one image lacks and the detail that it has
FLATTER = 0.15  # of the pixels


def are_related(pairs: Sequence[Pair]) -> bool:
    """Whether most images are nearer to their own partner than to others, in light or in edges."""
    for describe in (thumbnail, _edges) if len(pairs) > 3 else ():
        first, second = (np.array(list(map(describe, side))) for side in zip(*pairs, strict=True))
        first, second = (np.array(list(map(_unit, own - own.mean(0)))) for own in (first, second))
        if np.mean((first @ second.T).argmax(1) == np.arange(len(pairs))) > 0.5:
            return True
    return False


def are_alike(pairs: Sequence[Pair]) -> bool:
    return bool(np.median([thumbnail(a) @ thumbnail(b) for a, b in pairs]) > ALIKE)


def gains_colour(pairs: Sequence[Pair]) -> bool:
    return all(is_grey(a) for a, _ in pairs) and not all(is_grey(b) for _, b in pairs)


def scale_of(pairs: Sequence[Pair]) -> float:
    return float(np.median([len(b) / len(a) for a, b in pairs]))


def why_first_is_input(pairs: Sequence[Pair]) -> str | None:
    """None if nothing says so. The second may then be the input, or neither."""
    scale = scale_of(pairs)
    if not 2 / 3 < scale < 1.5:
        return "smaller" if scale > 1 else None
    if gains_colour(pairs) or gains_colour([(b, a) for a, b in pairs]):
        return "grey" if gains_colour(pairs) else None
    if not are_alike(pairs):
        is_flatter = np.median([_flatness(a) - _flatness(b) for a, b in pairs]) > FLATTER
        return "flatter, as labels and drawings are" if is_flatter else None
    greys = [(_grey(a), resized(_grey(b), a.shape[:2]).reshape(a.shape[:2])) for a, b in pairs]
    roughness = np.median([_roughness(a) / _roughness(b) for a, b in greys])
    if roughness > ROUGHER and not _are_blurred([(b, a) for a, b in greys]):
        return "noisier"
    return "blurrier" if roughness < 1 / ROUGHER and _are_blurred(greys) else None


def thumbnail(pixels: Pixels) -> np.ndarray:
    """The product of two is their correlation."""
    return _unit(resized(_grey(pixels), THUMBNAIL).ravel())


def _edges(pixels: Pixels) -> np.ndarray:
    small = resized(pixels, (128, 128)).astype(np.float32)
    steps = [np.abs(np.gradient(small, axis=axis)).max(2) for axis in (0, 1)]
    return _unit(np.ravel([resized(np.sqrt(own), THUMBNAIL) for own in steps]))


def _grey(pixels: Pixels) -> np.ndarray:
    return with_channels(pixels, 1)[..., 0].astype(np.float32)


def _unit(values: np.ndarray) -> np.ndarray:
    centred: np.ndarray = values - values.mean()
    return centred / (np.linalg.norm(centred) or 1)


def _flatness(pixels: Pixels) -> float:
    return float(np.mean(np.abs(np.diff(_grey(pixels), axis=1)) < 3))


def _roughness(grey: np.ndarray) -> float:
    return float(np.abs(np.diff(grey, axis=1)).mean()) + 1e-3


def _are_blurred(greys: Sequence[tuple[np.ndarray, np.ndarray]]) -> bool:
    """Blurring takes away more of the same detail, whereas noise has nothing to do with it."""
    lost = [_unit(a - b).ravel() @ _unit(cv2.Laplacian(a, -1)).ravel() for a, b in greys]
    return bool(np.median(lost) > BLURRED)
