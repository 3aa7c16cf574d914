"""Boxes and masks drawn on pictures."""

import colorsys
import io
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.masks import IGNORE, resized
from paddleline.vision.images.patches import Patch

Colour = tuple[int, ...]

GREY = (170, 170, 170)
_GOLDEN_TURN = 0.381966  # successive hues never come back to one another
_LONGEST_CAPTION = 40
_GAP = 4
_TINT = 0.5
_SHEET_COLUMNS = 4


class Mark(NamedTuple):
    box: Sequence[float] | np.ndarray
    caption: str
    colour: Colour
    is_thin: bool = False


def class_colour(id_: int) -> Colour:
    """Light, so that black text can be read on it."""
    channels = colorsys.hls_to_rgb((id_ * _GOLDEN_TURN + 0.12) % 1, 0.6, 1)
    return tuple(round(255 * channel) for channel in channels)


def marked(pixels: Pixels, marks: Iterable[Mark], side: int | None = None) -> Pixels:
    """With `side`, the picture is first scaled to that long side, so that lines stay sharp."""
    image = Image.fromarray(pixels)
    scale = side / max(image.size) if side else 1
    image = image.resize((max(1, round(image.width * scale)), max(1, round(image.height * scale))))
    line = max(2, round(max(image.size) / 400))
    font = _font(max(11, 5 * line))
    pen = ImageDraw.Draw(image)
    scaled = [mark._replace(box=np.multiply(mark.box, scale).tolist()) for mark in marks]
    for box, _, colour, is_thin in scaled:
        pen.rectangle(list(box), outline=colour, width=1 if is_thin else line)
    for box, caption, colour, _ in reversed(scaled):  # the first ends up on top
        text = " ".join(caption.split())[:_LONGEST_CAPTION]
        if text:
            _, _, width, height = font.getbbox(text)
            left = max(0, min(box[0], image.width - width - 2))
            top = max(0, box[1] - height - 1)
            pen.rectangle((left, top, left + width + 2, top + height + 1), fill=colour)
            pen.text((left + 1, top), text, "black", font)
    return np.asarray(image)


def tinted(pixels: Pixels, ids: np.ndarray, side: int, clear: int | None = None) -> Pixels:
    """At a long side of at most `side`. Ignored pixels are dark, and the class `clear` untinted."""
    scale = min(1, side / max(ids.shape))
    height, width = (max(1, round(scale * length)) for length in ids.shape)
    picture = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
    ids = resized(ids, (height, width))
    palette = np.array([*map(class_colour, range(IGNORE)), (0, 0, 0)], np.uint8)
    blend = cv2.addWeighted(picture, 1 - _TINT, palette[ids], _TINT, 0)
    return np.where((ids == clear)[..., None], picture, blend)


def with_patches(pixels: Pixels, patches: Sequence[Patch]) -> Pixels:
    """Each object has a tint of its own. The first ends up on top."""
    picture = pixels.copy()
    for number, patch in reversed(list(enumerate(patches))):
        left, top, right, bottom = patch.box
        own = pixels[top:bottom, left:right][patch.inside]
        blend = (1 - _TINT) * own + _TINT * np.array(class_colour(number))
        picture[top:bottom, left:right][patch.inside] = blend
    return picture


def heated(pixels: Pixels, evidence: np.ndarray) -> Pixels:
    """A coarse map over a picture: dark at its lowest, and bright at its highest."""
    heat = cv2.resize(evidence, pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    levels = cv2.normalize(heat, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    colours = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)
    blend: Pixels = cv2.addWeighted(pixels, 0.45, colours, 0.55, 0)
    return blend


def with_legend(pixels: Pixels, entries: Iterable[tuple[str, Colour]]) -> Pixels:
    """The names go into the top left corner, as many as fit."""
    image = Image.fromarray(pixels)
    font = _font(max(11, round(max(image.size) / 50)))
    pen = ImageDraw.Draw(image)
    for row, (name, colour) in enumerate(entries):
        text = " ".join(name.split())[:_LONGEST_CAPTION]
        top = row * (font.size + 3)
        pen.rectangle((0, top, font.getlength(text) + 3, top + font.size + 2), fill=colour)
        pen.text((2, top), text, "black", font)
    return np.asarray(image)


def contact_sheet(pictures: Sequence[Pixels]) -> bytes:
    """As a JPEG."""
    height, width = np.max([picture.shape[:2] for picture in pictures], axis=0) + _GAP
    columns = min(_SHEET_COLUMNS, len(pictures))
    sheet = Image.new("RGB", (columns * width, -(-len(pictures) // columns) * height), "white")
    for place, picture in enumerate(pictures):
        row, column = divmod(place, columns)
        framed = ImageOps.expand(Image.fromarray(picture), _GAP // 2, "white")
        left = column * width + (width - framed.width) // 2
        sheet.paste(framed, (left, row * height + (height - framed.height) // 2))
    file = io.BytesIO()
    sheet.save(file, "JPEG", quality=90)
    return file.getvalue()


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)
