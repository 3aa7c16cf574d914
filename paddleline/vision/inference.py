"""What the `inference` parts of all tasks with images share."""

import math
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from paddleline.deploy.part import InferencePart
from paddleline.vision.images.decode import declared_pixels
from paddleline.vision.images.pictures import Picture, as_list
from paddleline.vision.images.prelabels import without_labels


def example_image() -> bytes:
    file = BytesIO()
    Image.new("RGB", (8, 8), "green").save(file, "PNG")
    return file.getvalue()


class ImageInference(InferencePart):
    example_file = "photo.jpg"

    def declared_size(self, sample: bytes | np.ndarray) -> int:
        return declared_pixels(sample) if isinstance(sample, bytes) else math.prod(sample.shape[:2])

    def example_bytes(self) -> bytes:
        return example_image()

    def as_samples(self, given: Picture | Iterable[Picture]) -> list[Picture]:
        return as_list(given)

    def samples_among(self, files: list[Path]) -> list[Path]:
        return without_labels(files)
