"""What the `inference` parts of all tasks with images share."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from paddleline.deploy.part import InferencePart
from paddleline.errors import UserError
from paddleline.vision.images.decode import declared_pixels
from paddleline.vision.images.pictures import Picture, as_list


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


class OutFolder:
    """Where `predict --out` writes. Its subfolders mirror those of the images."""

    def __init__(self, folder: Path, files: list[Path]) -> None:
        self._folder = folder
        self._root = Path(os.path.commonpath([os.path.abspath(file.parent) for file in files]))
        by_stem: dict[Path, Path] = {}
        for file in map(self.name, files):
            twin = by_stem.setdefault(file.with_suffix(""), file)
            if twin != file:
                raise UserError(f"{twin} and {file} would share one label file. Rename one.")

    def name(self, file: Path) -> Path:
        return Path(os.path.abspath(file)).relative_to(self._root)

    def place(self, *parts: str | Path) -> Path:
        path = self._folder.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write_names(self, file: str, classes: Iterable[str]) -> None:
        lines = (" ".join(name.split()) + "\n" for name in classes)
        self.place(file).write_text("".join(lines), encoding="utf-8")

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            raise UserError(f"{self._folder}: {error.strerror}. Name another with --out.") from None
