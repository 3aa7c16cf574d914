"""The forms in which a caller may give an image."""

import base64
import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

import numpy as np
from PIL import Image

from paddleline.vision.images.decode import (
    MAX_PIXELS,
    ImageError,
    Pixels,
    Wanted,
    decode_reduced,
    read_image,
    require_within,
    to_pixels,
)
from paddleline.vision.images.depth import ValueRange, in_8_bits
from paddleline.vision.images.params import Preprocessing
from paddleline.vision.images.reduced import Reduced

Picture = str | os.PathLike[str] | bytes | np.ndarray | Image.Image | Reduced

SIDE = 160


class Ranged(Protocol):
    @property
    def value_range(self) -> ValueRange: ...


def as_list(images: Picture | Iterable[Picture]) -> list[Picture]:
    if isinstance(images, np.ndarray):
        return list(images) if images.ndim == 4 else [images]
    if isinstance(images, str | os.PathLike | bytes | Image.Image | Reduced):
        return [images]
    return list(images)


def pixels_of(image: Picture, rules: Ranged, max_pixels: int | None = None) -> Pixels:
    """As a model with this preprocessing sees it, before any resizing."""
    return _opened(image, rules, max_pixels or MAX_PIXELS, None).pixels


def reduced(image: Picture, rules: Preprocessing, max_pixels: int | None = None) -> Reduced:
    """Like `pixels_of`, but no larger than the model needs, if the backend allows that."""
    wanted = rules.resized_shape if rules.backend == "fast" else None
    return _opened(image, rules, max_pixels or MAX_PIXELS, wanted)


def _opened(image: Picture, rules: Ranged, max_pixels: int, wanted: Wanted | None) -> Reduced:
    if isinstance(image, Reduced):
        return image
    if isinstance(image, bytes):
        return decode_reduced(image, max_pixels, rules.value_range, wanted)
    if isinstance(image, np.ndarray):
        if (
            isinstance(rules.value_range, tuple)
            and image.itemsize > 1
            and image.dtype.kind in "uif"
        ):
            image = in_8_bits(image, rules.value_range)
        is_picture = image.ndim > 1 and image.shape[2:] in ((), (3,), (4,)) and image.size
        if image.dtype != np.uint8 or not is_picture:
            raise ImageError(
                f"An array must be uint8 (height, width, 3), not {image.dtype} {image.shape}."
            )
        if image.shape[2:] == (3,) and image.size <= 3 * max_pixels:
            return Reduced.whole(np.ascontiguousarray(image))
        image = Image.fromarray(image)
    if isinstance(image, Image.Image):
        require_within(image, max_pixels)
        return Reduced.whole(to_pixels(image, rules.value_range))
    try:
        return decode_reduced(_read(Path(image)), max_pixels, rules.value_range, wanted)
    except OSError as error:
        raise ImageError(f"{os.fspath(image)}: {error.strerror}") from None
    except ImageError as error:
        raise ImageError(f"{os.fspath(image)}: {error}") from None


def _read(path: Path) -> bytes:
    with path.open("rb") as file:  # a pipe, such as /dev/stdin, has no size
        return read_image(file, path.stat().st_size) if path.is_file() else file.read()


def thumbnail(pixels: Pixels, side: int = SIDE) -> str:
    image = Image.fromarray(pixels)
    image.thumbnail((side, side))
    file = io.BytesIO()
    image.save(file, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
