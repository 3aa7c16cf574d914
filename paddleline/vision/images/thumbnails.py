"""Small pictures that can stand in a page."""

import base64
import io

from PIL import Image

from paddleline.vision.images.decode import Pixels

SIDE = 160


def thumbnail(pixels: Pixels, side: int = SIDE) -> str:
    image = Image.fromarray(pixels)
    image.thumbnail((side, side))
    file = io.BytesIO()
    image.save(file, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
