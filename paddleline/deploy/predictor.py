"""Classifies images with a bundle."""

import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from paddleline.data.decode import ImageError, Pixels, decode, to_pixels
from paddleline.data.resize import evaluation_view
from paddleline.deploy.bundle import open_bundle
from paddleline.deploy.runtime import Runtime
from paddleline.models.info import ONNX_FILE
from paddleline.tasks.registry import TASKS
from paddleline.tasks.task import Answer, Floats
from paddleline.threads import available_cpus

BATCH_SIZE = 16

Picture = str | os.PathLike[str] | bytes | np.ndarray | Image.Image


class Prediction(Answer):
    file: str | None  # None where the image did not come as a path


class Predictor:
    def __init__(self, bundle: str | os.PathLike[str], threads: int | None = None) -> None:
        self.info = open_bundle(Path(bundle)).model
        self.runtime = Runtime(Path(bundle) / ONNX_FILE, threads or available_cpus())

    def predict(self, images: Picture | Iterable[Picture], top: int = 5) -> list[Prediction]:
        """A prediction for each image: a path, a file's bytes, a uint8 RGB array or a PIL image."""
        pictures = _as_list(images)
        answers = TASKS[self.info.task].answers(self.logits(pictures), self.info, top)
        files = (os.fspath(p) if isinstance(p, str | os.PathLike) else None for p in pictures)
        return [{"file": file, **answer} for file, answer in zip(files, answers, strict=True)]

    def logits(self, images: Iterable[Picture]) -> Floats:
        views = map(self.view, images)
        batches = [np.empty((0, self.runtime.outputs), np.float32)]
        while batch := list(islice(views, BATCH_SIZE)):
            batches.append(self.runtime(np.stack(batch)))
        return np.concatenate(batches)

    def view(self, image: Picture) -> Pixels:
        """The pixels that the model is given."""
        return evaluation_view(_pixels(image), self.info.preprocessing)


def _as_list(images: Picture | Iterable[Picture]) -> list[Picture]:
    if isinstance(images, np.ndarray):
        return list(images) if images.ndim == 4 else [images]
    return [images] if isinstance(images, str | os.PathLike | bytes | Image.Image) else list(images)


def _pixels(image: Picture) -> Pixels:
    if isinstance(image, bytes):
        return decode(image)
    if isinstance(image, Image.Image):
        return to_pixels(image)
    if isinstance(image, np.ndarray):
        if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,), (4,)):
            raise ImageError(
                f"An array must be uint8 (height, width, 3), not {image.dtype} {image.shape}."
            )
        return to_pixels(Image.fromarray(image))
    try:
        return decode(Path(image).read_bytes())
    except OSError as error:
        raise ImageError(f"{os.fspath(image)}: {error.strerror}") from None
    except ImageError as error:
        raise ImageError(f"{os.fspath(image)}: {error}") from None
