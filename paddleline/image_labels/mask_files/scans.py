"""Reads a mask as it is stored, before anything is known of what its values mean."""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from paddleline.vision.images.decode import FORMATS, MAX_PIXELS, require_within
from paddleline.vision.images.masks import from_text, histogram, to_text

Colour = tuple[int, int, int]
Value = int | Colour

MOST_VALUES = 2**16
_JPEG_NOISE = 48  # grey levels
_NEARLY_ALL = 0.9


class Scan(NamedTuple):
    """Each list has an entry for each value that occurs."""

    text: str  # the mask, of places in the lists
    shape: tuple[int, int]
    pixels: list[int]
    solid: list[int]  # of those, how many lie in a square of 2x2 that has only their value
    numbers: list[int] | None  # grey levels, or places in a palette
    colours: list[Colour] | None

    def places(self) -> np.ndarray:
        return from_text(self.text)


def scan_file(data: bytes) -> Scan | str:
    """Or why it cannot be read."""
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        require_within(image, MAX_PIXELS)
        upright = ImageOps.exif_transpose(image)
        return _thresholded(upright) if image.format == "JPEG" else _scanned(upright)
    except Image.UnidentifiedImageError:
        return "it is not an image"
    except Exception as error:  # Pillow's decoders raise many types on bad data
        return str(error)


def scan_of(codes: np.ndarray) -> Scan:
    flat = codes.ravel()
    values = np.unique(np.append(flat[0], flat[1:][flat[1:] != flat[:-1]]))  # few pixels differ
    if len(values) > MOST_VALUES:
        raise ValueError(f"it has over {MOST_VALUES:,} values, so it is no mask")
    places = np.empty(codes.shape, np.uint8 if len(values) <= 256 else np.uint16)
    for top in range(0, len(codes), 256):
        places[top : top + 256] = np.searchsorted(values, codes[top : top + 256])
    corner = places[:-1, :-1]
    is_solid = (
        (corner == places[1:, :-1]) & (corner == places[:-1, 1:]) & (corner == places[1:, 1:])
    )
    counts = (histogram(own, len(values)).tolist() for own in (places, corner[is_solid]))
    pixels, solid = counts
    return Scan(to_text(places), (len(codes), codes.shape[1]), pixels, solid, values.tolist(), None)


def _scanned(image: Image.Image) -> Scan:
    if image.mode == "P":
        scan = scan_of(np.asarray(image))
        palette = np.resize(image.getpalette("RGB") or 0, (256, 3))
        colours = list(map(tuple, palette[scan.numbers].tolist()))
        # An optimizer gives a grey mask a palette, in which its places mean nothing.
        if all(len(set(own)) == 1 for own in colours) and palette.any():
            return scan._replace(numbers=[own[0] for own in colours])
        return scan._replace(colours=colours)
    if image.mode in ("1", "L") or image.mode.startswith("I"):
        return scan_of(np.asarray(image.convert("L") if image.mode == "1" else image))
    if image.mode == "F":
        values = np.asarray(image)
        if (values != values.round()).any():
            raise ValueError("its values are not whole numbers")
        return scan_of(values.astype(int))

    red, green, blue, alpha = (np.asarray(band) for band in image.convert("RGBA").split())
    codes = (red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue) * (alpha > 0)
    if not codes.any() and not alpha.all():  # black, painted on a clear sheet
        return scan_of(alpha)
    scan = scan_of(codes)
    colours = [(code >> 16, code >> 8 & 255, code & 255) for code in scan.numbers or ()]
    if all(len(set(own)) == 1 for own in colours):
        return scan._replace(numbers=[own[0] for own in colours])
    return scan._replace(numbers=None, colours=colours)


def _thresholded(image: Image.Image) -> Scan:
    """JPEG changes every value a little, so only black and white can still be told apart."""
    pixels = np.asarray(image.convert("RGB"))
    is_white = pixels.min(2) > 255 - _JPEG_NOISE
    is_black = pixels.max(2) < _JPEG_NOISE
    holds_ids = is_black.all() and pixels.any()
    if holds_ids or (is_white | is_black).mean() < _NEARLY_ALL:
        raise ValueError("it is a JPEG, which blurs a mask's values. Export the masks as PNG")
    return scan_of(np.where(pixels[..., 1] > 127, 255, 0).astype(np.uint8))


def values_of(scans: list[Scan], by_colour: bool) -> list[list[Value]]:
    """Numbers where all the masks agree on them, and otherwise colours."""
    pairs = {
        pair
        for scan in scans
        if scan.numbers and scan.colours
        for pair in zip(scan.numbers, scan.colours, strict=True)
    }
    palettes_agree = len(pairs) == len(dict(pairs))
    by_colour = by_colour and any(scan.colours for scan in scans)
    if all(scan.numbers for scan in scans) and palettes_agree and not by_colour:
        return [list(scan.numbers or ()) for scan in scans]
    return [list(scan.colours or [(grey,) * 3 for grey in scan.numbers or ()]) for scan in scans]


def spelled(value: Value) -> str:
    return str(value) if isinstance(value, int) else "#{:02x}{:02x}{:02x}".format(*value)
