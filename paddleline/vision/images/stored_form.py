"""An image as the cache holds it: no larger than training needs, and quick to decode."""

import cv2
import numpy as np
import PIL

from paddleline.data.pack import Record
from paddleline.vision.images.decode import Pixels, decode_plain
from paddleline.vision.images.params import Preprocessing
from paddleline.vision.images.pictures import reduced
from paddleline.vision.images.resize import shrink

DECODER_VERSIONS = f"{cv2.__version__} {PIL.__version__}"
RAW_PIXELS = 64 * 64  # JPEG saves little on smaller images, and harms them most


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
