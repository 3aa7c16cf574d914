"""Image bytes to RGB pixels, as a viewer shows them. Training and prediction both come here."""

import io
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import IO, Self

import cv2
import numpy as np
import pi_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, ImageOps

from paddleline.errors import BadInput, InputTooLarge
from paddleline.vision.images.depth import (
    SIXTEEN_BITS,
    WHITE_IN_12_BITS,
    Bounds,
    ValueRange,
    extent_of,
    in_8_bits,
)
from paddleline.vision.images.params import Shape
from paddleline.vision.images.reduced import Reduced, largest_factor

Pixels = NDArray[np.uint8]  # height, width, RGB
Wanted = Callable[[Shape], Shape]  # from an upright image's shape to the one that it is resized to

GIGABYTE = 10**9
MAX_FILE_BYTES = 2 * GIGABYTE
MAX_PIXELS = 200_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "PPM", "AVIF", "JPEG2000", "HEIF")
_SCREENED_PAST_BYTES = 16_000_000
_HEADER_BYTES = 1_000_000
_PNG_DEPTH = 24  # the byte that holds it
_HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc")
_MAGIC = (b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"GIF8")
# These flags only scale. IMREAD_COLOR_RGB keeps the colours.
_REDUCTIONS = {
    1: 0,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
}
# By EXIF's orientation: whether the stored pixels are transposed, and then mirrored along what.
_UPRIGHT: dict[int, tuple[bool, tuple[int, ...]]] = {
    1: (False, ()), 2: (False, (1,)), 3: (False, (0, 1)), 4: (False, (0,)),
    5: (True, ()), 6: (True, (1,)), 7: (True, (0, 1)), 8: (True, (0,)),
}  # fmt: skip

pi_heif.register_heif_opener(thumbnails=False)
Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own limit is below today's largest camera sensors
# Pillow warns of odd metadata, which does not stop an image from showing.
warnings.filterwarnings("ignore", module=r"PIL\.")


class ImageError(BadInput):
    """An image that cannot be used. The message is the cause."""


class TooManyPixels(ImageError, InputTooLarge):
    @classmethod
    def past(cls, limit: int) -> Self:
        return cls(f"the image is past the limit of {limit / 10**6:g} megapixels")


class NotAnImage(ImageError):
    def __init__(self, cause: str = "the file is not an image in a supported format") -> None:
        super().__init__(cause)


def require_within(image: Image.Image, max_pixels: int) -> None:
    if image.width * image.height > max_pixels:
        raise TooManyPixels.past(max_pixels)


def read_image(file: IO[bytes], size: int) -> bytes:
    """Return the next `size` bytes. A large file is read only if its header shows an image."""
    if size <= _SCREENED_PAST_BYTES:
        return file.read(size)
    if size > MAX_FILE_BYTES:
        raise ImageError(f"the file is past the limit of {MAX_FILE_BYTES // GIGABYTE} GB")
    header = file.read(_HEADER_BYTES)
    try:
        require_within(_open(header, MAX_PIXELS), MAX_PIXELS)
    except (TooManyPixels, NotAnImage):
        raise
    except ImageError:
        pass  # some formats describe the image at the file's end
    return header + file.read(size - len(header))


def declared_pixels(data: bytes) -> int:
    image = _open(data, MAX_PIXELS)
    return image.width * image.height


def orientation(data: bytes) -> int:
    """EXIF's number for how the stored pixels are turned to be shown. 1 leaves them."""
    return int(_open(data, MAX_PIXELS).getexif().get(ExifTags.Base.Orientation, 1))


def decode(data: bytes, max_pixels: int = MAX_PIXELS, value_range: ValueRange = "auto") -> Pixels:
    return decode_reduced(data, max_pixels, value_range).pixels


def decode_reduced(
    data: bytes, max_pixels: int, value_range: ValueRange, wanted: Wanted | None = None
) -> Reduced:
    """A JPEG is decoded at the smallest size that is still as large as is `wanted`."""
    image = _open(data, max_pixels)
    require_within(image, max_pixels)
    try:
        is_usual = image.format in ("JPEG", "MPO") and image.mode in ("RGB", "L")
        # OpenCV is faster, but refuses a damaged file without saying why.
        reduced = _by_opencv(image, data, wanted) if is_usual else None
        return reduced or Reduced.whole(_by_pillow(image, data, value_range))
    except Exception as error:  # Pillow's decoders raise many types on bad data
        raise _damaged(error) from None


def _by_opencv(image: Image.Image, data: bytes, wanted: Wanted | None) -> Reduced | None:
    """Rotation and a colour profile, which phones' photos have, are applied to the small image."""
    turn = image.getexif().get(ExifTags.Base.Orientation, 1)
    transform = _to_srgb(image)
    if not wanted and (turn != 1 or transform or image.format != "JPEG"):
        return None
    is_sideways, mirrored_axes = _UPRIGHT.get(turn, _UPRIGHT[1])
    shape = image.size if is_sideways else (image.height, image.width)
    factor = min(largest_factor(shape, wanted(shape)), max(_REDUCTIONS)) if wanted else 1
    pixels = decode_plain(data, factor)
    if pixels is None:
        return None
    if transform:
        pixels = np.asarray(transform.point(Image.fromarray(pixels)))
    if is_sideways:
        pixels = cv2.transpose(pixels)
    for axis in mirrored_axes:
        pixels = cv2.flip(pixels, axis)
    return Reduced(pixels, shape, factor)


def _by_pillow(image: Image.Image, data: bytes, value_range: ValueRange) -> Pixels:
    has_deep_colour = _is_deep_colour(image, data)
    pixels = to_pixels(image, value_range)
    if not has_deep_colour or value_range == SIXTEEN_BITS:
        return pixels
    # Pillow keeps only the high byte of 16-bit colour.
    if isinstance(value_range, tuple) or pixels.max() <= WHITE_IN_12_BITS >> 8:
        return in_8_bits(_deep_colour(data), value_range)
    return pixels


def deep_extent(data: bytes) -> Bounds | None:
    """The extent of the values, for an image of more than 8 bits."""
    if data.startswith(_MAGIC[0]):  # a JPEG has none
        return None
    image = _open(data, MAX_PIXELS)
    require_within(image, MAX_PIXELS)
    try:
        if _is_deep_colour(image, data):
            return extent_of(_deep_colour(data))
        return extent_of(np.asarray(image)) if _is_deep_grey(image) else None
    except Exception as error:
        raise _damaged(error) from None


def decode_plain(data: bytes | NDArray[np.uint8], factor: int = 1) -> Pixels:
    """Decode a file that is known to be a whole, upright, 8-bit JPEG."""
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION | _REDUCTIONS[factor]
    pixels: Pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    return pixels


def to_pixels(image: Image.Image, value_range: ValueRange = "auto") -> Pixels:
    """Turn an image upright, into 8-bit sRGB, with transparency on white."""
    # Pillow copies an image even where it changes nothing, and one may take hundreds of megabytes.
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if _is_deep_grey(image):
        image = Image.fromarray(in_8_bits(np.asarray(image), value_range))
    else:
        transform = _to_srgb(image)
        if transform:
            image = transform.point(image.convert(transform.input_mode))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _is_deep_grey(image: Image.Image) -> bool:
    return image.mode.startswith("I") or image.mode == "F"


def _is_deep_colour(image: Image.Image, data: bytes) -> bool:
    if image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "TIFF":
        return bool(np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8)) == 16)
    return image.format == "PNG" and data[_PNG_DEPTH] == 16


def _deep_colour(data: bytes) -> np.ndarray:
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH
    values: np.ndarray = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    return values


def _to_srgb(image: Image.Image) -> ImageCms.ImageCmsTransform | None:
    profile = image.info.get("icc_profile")
    if not profile or image.mode not in ("RGB", "RGBA", "P", "CMYK"):
        return None
    if image.mode == "CMYK":
        return _transform(profile, "CMYK", "RGB")
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return _transform(profile, mode, mode)


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str, to_mode: str) -> ImageCms.ImageCmsTransform | None:
    with suppress(OSError, ImageCms.PyCMSError):  # a viewer ignores a damaged profile too
        embedded = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if not ImageCms.getProfileDescription(embedded).startswith("sRGB"):
            return ImageCms.buildTransform(embedded, ImageCms.createProfile("sRGB"), mode, to_mode)
    return None


def _open(data: bytes, max_pixels: int) -> Image.Image:
    if not data:
        raise ImageError("the file is empty")
    try:
        return Image.open(io.BytesIO(data), formats=FORMATS)
    except Image.DecompressionBombError:
        raise TooManyPixels.past(max_pixels) from None
    except Image.UnidentifiedImageError:
        if data.startswith(_MAGIC) or data[4:12] in _HEIC_BRANDS:
            raise _damaged("its header is incomplete") from None
        raise NotAnImage from None
    except Exception as error:
        raise _damaged(error) from None


def _damaged(cause: object) -> ImageError:
    return ImageError(f"the image is truncated or damaged ({cause})")
