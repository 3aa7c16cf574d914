"""What the `inference` parts of all tasks with images share."""

import math
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from paddleline.deploy.part import InferencePart
from paddleline.vision.images.decode import MAX_PIXELS, declared_pixels, decode_reduced
from paddleline.vision.images.params import Shape
from paddleline.vision.images.pictures import Picture, as_list, thumbnail
from paddleline.vision.images.prelabels import without_labels

PREVIEW_SIDE = 1024


def example_image() -> bytes:
    file = BytesIO()
    Image.new("RGB", (8, 8), "green").save(file, "PNG")
    return file.getvalue()


class ImageInference(InferencePart):
    example_file = "photo.jpg"

    def declared_size(self, sample: bytes | np.ndarray) -> int:
        return declared_pixels(sample) if isinstance(sample, bytes) else math.prod(sample.shape[:2])

    def preview(self, sample: bytes, info: Any) -> dict[str, Any]:
        def wanted(shape: Shape) -> Shape:
            return max(1, shape[0] * PREVIEW_SIDE // max(shape)), 1

        image = decode_reduced(sample, MAX_PIXELS, info.preprocessing.value_range, wanted)
        return {"image": thumbnail(image.pixels, PREVIEW_SIDE), "size": image.shape}

    def example_bytes(self) -> bytes:
        return example_image()

    def as_samples(self, given: Picture | Iterable[Picture]) -> list[Picture]:
        return as_list(given)

    def samples_among(self, files: list[Path]) -> list[Path]:
        return without_labels(files)
