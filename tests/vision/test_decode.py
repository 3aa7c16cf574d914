import io
import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageCms
from samples import encoded, picture

from paddleline.vision.images.decode import ImageError, decode
from paddleline.vision.images.params import Preprocessing
from paddleline.vision.images.pictures import reduced
from paddleline.vision.images.resize import evaluation_view

PHOTO = picture(0, (64, 48))
RGB, GREY = np.asarray(PHOTO), np.asarray(PHOTO.convert("L"))


def turned(orientation, stored, format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return encoded(Image.fromarray(stored), format, exif=exif, quality=98)


def on_white(colours, alpha):
    return colours * (alpha / 255) + 255 - alpha


def palette_with_a_hole():
    image = Image.fromarray((GREY > 128).astype(np.uint8)).convert("P")
    image.putpalette([255, 0, 0, 0, 0, 255])
    shown = np.where(GREY[..., None] > 128, [0, 0, 255], [255, 255, 255])
    return encoded(image, "PNG", transparency=0), shown


def heic(image):
    pillow_heif.from_pillow(image).save(file := io.BytesIO(), quality=95, chroma=444)
    return file.getvalue()


def in_adobe_rgb(format):
    """The photo, converted by hand, with a profile of Adobe's primaries and sRGB's curve."""
    adobe = np.array([[0.6097, 0.3111, 0.0195], [0.2053, 0.6257, 0.0609], [0.1492, 0.0632, 0.7446]])
    srgb = np.array([[0.4360, 0.2225, 0.0139], [0.3851, 0.7169, 0.0971], [0.1431, 0.0606, 0.7141]])
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for tag, primary in zip((b"rXYZ", b"gXYZ", b"bXYZ"), adobe, strict=True):
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(primary * 65536).astype(int))
    profile = bytes(profile).replace("sRGB".encode("utf-16-be"), "Wide".encode("utf-16-be"))
    light = ((RGB / 255 + 0.055) / 1.055) ** 2.4 @ srgb @ np.linalg.inv(adobe)
    stored = ((1.055 * light ** (1 / 2.4) - 0.055) * 255).round().astype(np.uint8)
    return encoded(Image.fromarray(stored), format, icc_profile=profile, quality=98, subsampling=0)


ALPHA = np.tile(np.linspace(0, 255, 64).astype(np.uint8), (48, 1))[..., None]
SHOWN = {
    "exif 6": (turned(6, np.rot90(RGB), "JPEG"), RGB),
    "exif 8": (turned(8, np.rot90(RGB, -1), "JPEG"), RGB),
    "exif 3": (turned(3, np.rot90(RGB, 2), "JPEG"), RGB),
    "exif 2": (turned(2, RGB[:, ::-1], "JPEG"), RGB),
    "exif 6 in PNG": (turned(6, np.rot90(RGB), "PNG"), RGB),
    "exif 6 in WebP": (turned(6, np.rot90(RGB), "WEBP"), RGB),
    "progressive": (encoded(PHOTO, progressive=True, quality=98), RGB),
    "CMYK": (encoded(PHOTO.convert("CMYK"), quality=98), RGB),
    "CMYK TIFF": (encoded(PHOTO.convert("CMYK"), "TIFF"), RGB),
    "grey": (encoded(PHOTO.convert("L"), quality=98), GREY[..., None]),
    "16-bit PNG": (encoded(Image.fromarray(GREY.astype("u2") * 257), "PNG"), GREY[..., None]),
    "16-bit TIFF": (encoded(Image.fromarray(GREY.astype("u2") * 257), "TIFF"), GREY[..., None]),
    "12 bits in 16": (encoded(Image.fromarray(GREY.astype("u2") * 16), "TIFF"), GREY[..., None]),
    "12-bit colour": (cv2.imencode(".tif", RGB[..., ::-1].astype("u2") * 16)[1].tobytes(), RGB),
    "Adobe RGB": (in_adobe_rgb("PNG"), RGB),
    "Adobe RGB JPEG": (in_adobe_rgb("JPEG"), RGB),
    "a damaged profile": (encoded(PHOTO, "PNG", icc_profile=b"noise"), RGB),
    "HEIC": (heic(PHOTO), RGB),
    "palette": (encoded(PHOTO.quantize(), "PNG"), np.asarray(PHOTO.quantize().convert("RGB"))),
    "palette with transparency": palette_with_a_hole(),
    "alpha": (encoded(Image.fromarray(np.dstack([RGB, ALPHA])), "PNG"), on_white(RGB, ALPHA)),
    "grey with alpha": (
        encoded(Image.fromarray(np.dstack([GREY, ALPHA])), "PNG"),
        on_white(GREY[..., None], ALPHA),
    ),
    "bytes after the end": (encoded(PHOTO, quality=98) + b"a phone's video clip", RGB),
}


@pytest.mark.parametrize("kind", SHOWN)
def test_an_image_decodes_to_what_a_viewer_shows(kind):
    data, shown = SHOWN[kind]
    pixels = decode(data)
    assert (pixels.shape, pixels.dtype) == ((48, 64, 3), np.uint8)
    assert np.abs(pixels.astype(float) - shown).mean() < 2.5


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF"])
@pytest.mark.parametrize("share", [0.5, 0.9])
def test_a_truncated_image_is_refused(format, share):
    data = encoded(picture(0, (256, 256)), format)
    with pytest.raises(ImageError, match="truncated or damaged"):
        decode(data[: int(share * len(data))])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<html>404</html>", "not an image"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "truncated"),
        (encoded(PHOTO)[:30], "truncated"),
    ],
    ids=["empty", "html", "heic", "header"],
)
def test_a_file_that_is_no_image_gets_its_cause(data, cause):
    with pytest.raises(ImageError, match=cause):
        decode(data)


@pytest.mark.parametrize("side", [15_000, 100_000])
def test_an_image_past_the_pixel_limit_is_refused_from_its_header(side):
    png = encoded(PHOTO, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    with pytest.raises(ImageError, match="200 megapixels"):
        decode(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


def grainy(size):
    noise = np.random.default_rng(0).normal(0, 4, (*size[::-1], 3))
    return Image.fromarray((np.asarray(picture(3, size)) + noise).clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize("turn", range(1, 9))
@pytest.mark.parametrize(("size", "factor"), [((203, 150), 2), ((1603, 1201), 8)])
def test_a_jpeg_is_decoded_small_and_gives_the_view_of_its_whole_pixels(size, factor, turn):
    exif = Image.Exif()
    exif[0x112] = turn
    data = encoded(grainy(size), exif=exif, quality=95)
    rules = Preprocessing(size=(48, 64), fit="letterbox", backend="fast")
    small, whole = reduced(data, rules), decode(data)
    assert small.shape == whole.shape[:2]
    assert small.factor >= factor
    difference = evaluation_view(small, rules).astype(int) - evaluation_view(whole, rules)
    assert np.abs(difference).mean() < 1.5


@pytest.mark.parametrize("name", SHOWN)
def test_the_fast_backend_shows_every_kind_of_file_alike(name):
    rules = Preprocessing(size=8, backend="fast")
    data = SHOWN[name][0]
    difference = evaluation_view(reduced(data, rules), rules).astype(int) - evaluation_view(
        decode(data), rules
    )
    assert np.abs(difference).mean() < 3


def test_other_backends_decode_the_whole_image():
    data = encoded(grainy((400, 300)))
    assert np.array_equal(reduced(data, Preprocessing(size=16)).pixels, decode(data))
