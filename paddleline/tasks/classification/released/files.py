"""Image files, as a deployment meets them."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from paddleline.cli.files import sample_files
from paddleline.vision.images.files import IMAGE_FILES
from paddleline.vision.images.pictures import Picture

Run = Callable[[np.ndarray], np.ndarray]
Images = Sequence[bytes | np.ndarray]


def file_of(image: Picture) -> str | None:
    return os.fspath(image) if isinstance(image, str | os.PathLike) else None


def image_files(paths: list[Path]) -> list[Path]:
    return sample_files(paths, IMAGE_FILES)
