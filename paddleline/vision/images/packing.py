"""An image as the cache holds it: no larger than training needs, and quick to decode."""

import os
from typing import Any

import cv2
import numpy as np
import PIL

from paddleline.data.cache import DataPart
from paddleline.data.pack import Pack, Record
from paddleline.data.tensors import Tensors
from paddleline.vision.images.decode import Pixels, decode_plain
from paddleline.vision.images.files import IMAGE_FILES
from paddleline.vision.images.params import Preprocessing
from paddleline.vision.images.pictures import pixels_of, reduced
from paddleline.vision.images.resize import evaluation_view, shrink

DECODER_VERSIONS = f"{cv2.__version__} {PIL.__version__}"
RAW_PIXELS = 64 * 64  # JPEG saves little on smaller images, and harms them most
MEMORY_SHARE = 0.04  # for each process
MOST_KEPT_BYTES = 4 * 2**30


def cached_form(rules: Preprocessing, jpeg_quality: int | None, data: bytes) -> Record:
    image = shrink(reduced(data, rules), rules)
    height, width = image.shape[:2]
    if jpeg_quality is None or height * width <= RAW_PIXELS:
        return Record(image.tobytes(), (height, width))
    options = [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality]
    _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), options)
    return Record(jpeg.tobytes())


def cached_pixels(record: Record) -> Pixels:
    if record.shape[0]:
        return np.frombuffer(record.data, np.uint8).reshape(*record.shape, 3)
    return decode_plain(record.data)


class DecodedImages:
    """Keeps the first images of a pack that it decodes, as far as a share of the memory goes."""

    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        self._kept: dict[int, Pixels] = {}
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        self._room = min(MEMORY_SHARE * memory, MOST_KEPT_BYTES)

    def __getitem__(self, row: int) -> Pixels:
        if row in self._kept:
            return self._kept[row]
        record = self._pack[row]
        pixels = cached_pixels(record)
        if pixels.nbytes <= self._room and not record.shape[0]:
            pixels.flags.writeable = False
            self._kept[row] = pixels
            self._room -= pixels.nbytes
        return pixels


class ImageDataPart(DataPart):
    """`params` are a `Preprocessing` with a `jpeg_quality`."""

    files = IMAGE_FILES

    def pack(self, params: Any, split: str, data: bytes) -> Record:
        # val is never recompressed, so that training scores it on the pixels that `predict` sees.
        return cached_form(params, params.jpeg_quality if split == "train" else None, data)

    def pack_settings(self, params: Any, split: str) -> str:
        return f"{params!r} {DECODER_VERSIONS}"

    def example_of(self, data: bytes, rules: Any) -> Tensors:
        return {"images": evaluation_view(reduced(data, rules), rules)}

    def as_array(self, data: bytes, rules: Any) -> Pixels:
        return pixels_of(data, rules)
