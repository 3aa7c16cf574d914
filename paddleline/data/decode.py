"""Image bytes to RGB pixels, as a viewer shows them. Training and prediction both come here."""

import io
import warnings
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, ImageOps

from paddleline.errors import UserError

Pixels = NDArray[np.uint8]  # height, width, RGB

MAX_PIXELS = 200_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "PPM", "AVIF", "JPEG2000")
_HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")

Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own limit is below today's largest camera sensors
# Pillow warns of odd metadata, which does not stop an image from showing.
warnings.filterwarnings("ignore", module=r"PIL\.")


class ImageError(UserError):
    """An image that cannot be used. The message is the cause."""


class TooManyPixels(ImageError):
    @classmethod
    def past(cls, limit: int) -> Self:
        return cls(f"the image is past the limit of {limit / 10**6:g} megapixels")


def require_within(image: Image.Image, max_pixels: int) -> None:
    if image.width * image.height > max_pixels:
        raise TooManyPixels.past(max_pixels)


def decode(data: bytes, max_pixels: int = MAX_PIXELS) -> Pixels:
    require_within(image := _open(data, max_pixels), max_pixels)
    try:
        # OpenCV is faster, but refuses a damaged file without saying why.
        if _is_plain_jpeg(image) and (pixels := decode_plain(data)) is not None:
            return pixels
        return to_pixels(image)
    except Exception as error:  # Pillow's decoders raise many types on bad data
        raise _damaged(error) from None


def decode_plain(data: bytes | NDArray[np.uint8]) -> Pixels:
    """Decode a file that is known to be a whole, upright, 8-bit JPEG."""
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
    pixels: Pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    return pixels


def to_pixels(image: Image.Image) -> Pixels:
    """Turn an image upright, into 8-bit RGB, with transparency on white."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I") or image.mode == "F":
        white = 1 if image.mode == "F" else 65535
        grey = np.clip(np.asarray(image) * (255 / white), 0, 255).round()
        image = Image.fromarray(grey.astype(np.uint8))
    elif image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        srgb = ImageCms.createProfile("sRGB")
        image = (
            ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
        )
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("RGB"))


def _open(data: bytes, max_pixels: int) -> Image.Image:
    if not data:
        raise ImageError("the file is empty")
    try:
        return Image.open(io.BytesIO(data), formats=FORMATS)
    except Image.DecompressionBombError:
        raise TooManyPixels.past(max_pixels) from None
    except Image.UnidentifiedImageError:
        if data[4:12] in _HEIC_BRANDS:
            raise ImageError("HEIC is not supported; convert the photo to JPEG") from None
        if data.startswith((b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*", b"GIF8")):
            raise _damaged("its header is incomplete") from None
        raise ImageError("the file is not an image in a supported format") from None
    except Exception as error:
        raise _damaged(error) from None


def _is_plain_jpeg(image: Image.Image) -> bool:
    return (
        image.format == "JPEG"
        and image.mode in ("RGB", "L")
        and image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    )


def _damaged(cause: object) -> ImageError:
    return ImageError(f"the image is truncated or damaged ({cause})")
