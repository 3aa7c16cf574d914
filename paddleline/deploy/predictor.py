"""Classifies images with a bundle."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np

from paddleline.data.decode import MAX_PIXELS, ImageError, Pixels
from paddleline.data.resize import evaluation_view
from paddleline.deploy.bundle import open_bundle
from paddleline.deploy.pictures import Picture, as_list, file_of, pixels_of
from paddleline.deploy.runtime import RUNTIME
from paddleline.deploy.runtimes import open_runtime
from paddleline.tasks.registry import TASKS
from paddleline.tasks.task import Answer, Floats
from paddleline.threads import available_cpus

BATCH_SIZE = 16


class Prediction(Answer):
    file: str | None  # None where the image did not come as a path


class Predictor:
    def __init__(
        self,
        bundle: str | os.PathLike[str],
        threads: int | None = None,
        runtime: str = RUNTIME,
        gpu: int = 0,
    ) -> None:
        self.bundle, self.threads = open_bundle(Path(bundle)), threads or available_cpus()
        self.info = self.bundle.model
        self.runtime = open_runtime(runtime, Path(bundle), self.bundle, self.threads, gpu)

    def predict(self, images: Picture | Iterable[Picture], top: int = 5) -> list[Prediction]:
        """A prediction for each image: a path, a file's bytes, a uint8 RGB array or a PIL image."""
        predictions = []
        for result in self.stream(as_list(images), top):
            if isinstance(result, ImageError):
                raise result
            predictions.append(result)
        return predictions

    def stream(self, images: Iterable[Picture], top: int = 5) -> Iterator[Prediction | ImageError]:
        """Like `predict`, for any number of images. A bad one yields its error in its place."""
        for batch, views in self._batches(images):
            good = [view for view in views if not isinstance(view, ImageError)]
            answers = iter(self.answers(self.runtime(np.stack(good)), top) if good else ())
            for image, view in zip(batch, views, strict=True):
                yield (
                    view
                    if isinstance(view, ImageError)
                    else {"file": file_of(image), **next(answers)}
                )

    def logits(self, images: Iterable[Picture]) -> Floats:
        """The model's raw outputs, for one image or more."""
        outputs = []
        for _, views in self._batches(images):
            for error in (view for view in views if isinstance(view, ImageError)):
                raise error
            outputs.append(self.runtime(np.stack(views)))  # type: ignore[arg-type]
        return np.concatenate(outputs)

    def answers(self, logits: Floats, top: int = 5) -> list[Answer]:
        return TASKS[self.info.task].answers(logits, self.info, top)

    def view(self, image: Picture, max_pixels: int = MAX_PIXELS) -> Pixels:
        """The pixels that the model is given."""
        return evaluation_view(pixels_of(image, max_pixels), self.info.preprocessing)

    def _batches(
        self, images: Iterable[Picture]
    ) -> Iterator[tuple[list[Picture], list[Pixels | ImageError]]]:
        def view(image: Picture) -> Pixels | ImageError:
            try:
                return self.view(image)
            except ImageError as error:
                return error

        remaining = iter(images)
        with ThreadPoolExecutor(self.threads) as pool:
            while batch := list(islice(remaining, BATCH_SIZE)):
                # One PIL image may stand twice in a batch, and two threads must not load it.
                is_shared = len(set(map(id, batch))) < len(batch)
                yield batch, list((map if is_shared or len(batch) == 1 else pool.map)(view, batch))
