"""Boxes drawn on pictures."""

import colorsys
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from paddleline.vision.images.decode import Pixels

Colour = tuple[int, ...]

GREY = (170, 170, 170)
_GOLDEN_TURN = 0.381966  # successive hues never come back to one another
_LONGEST_CAPTION = 40
_GAP = 4


class Mark(NamedTuple):
    box: Sequence[float] | np.ndarray
    caption: str
    colour: Colour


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
    for box, _, colour in scaled:
        pen.rectangle(list(box), outline=colour, width=line)
    for box, caption, colour in reversed(scaled):  # the first ends up on top
        text = " ".join(caption.split())[:_LONGEST_CAPTION]
        if text:
            _, _, width, height = font.getbbox(text)
            left = max(0, min(box[0], image.width - width - 2))
            top = max(0, box[1] - height - 1)
            pen.rectangle((left, top, left + width + 2, top + height + 1), fill=colour)
            pen.text((left + 1, top), text, "black", font)
    return np.asarray(image)


def contact_sheet(pictures: Sequence[Pixels], columns: int) -> Pixels:
    height, width = np.max([picture.shape[:2] for picture in pictures], axis=0) + _GAP
    columns = min(columns, len(pictures))
    sheet = Image.new("RGB", (columns * width, -(-len(pictures) // columns) * height), "white")
    for place, picture in enumerate(pictures):
        row, column = divmod(place, columns)
        framed = ImageOps.expand(Image.fromarray(picture), _GAP // 2, "white")
        left = column * width + (width - framed.width) // 2
        sheet.paste(framed, (left, row * height + (height - framed.height) // 2))
    return np.asarray(sheet)


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)
