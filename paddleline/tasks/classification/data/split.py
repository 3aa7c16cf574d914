"""A split's packed images and class ids, as examples and batches."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from paddleline.classifiers.data import (
    LabelledSplit,
    Labels,
    multi_hot,
)
from paddleline.data.cache import Batch
from paddleline.data.pack import digest_of
from paddleline.data.samplers import Rows, class_balanced, p_by_k
from paddleline.data.tensors import Floats, Tensors, first_of
from paddleline.tasks.classification.data.params import SamplingParams
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.mixing import mix_batch
from paddleline.vision.images.packing import cached_pixels
from paddleline.vision.images.params import Preprocessing
from paddleline.vision.images.resize import evaluation_view
from paddleline.vision.images.transforms import Window, view_and_window

# In a teacher's folder.
HINTS_FILE = "hints.npy"
MAPS_FILE = "maps.npy"


class _Example(NamedTuple):
    image: Pixels
    window: Window | None
    row: int


class _Maps:
    """A teacher's features at each place of each image: (N, H, W, C). They stay in their file."""

    def __init__(self, stored: np.ndarray, rows: np.ndarray) -> None:
        self.stored = stored
        self.rows = rows

    def __getitem__(self, rows: Sequence[int]) -> np.ndarray:
        maps: np.ndarray = self.stored[self.rows[np.asarray(rows)]]
        return maps


class PackedSplit(LabelledSplit):
    hints: np.ndarray | None = None  # a teacher's features, by row
    maps: "_Maps | None" = None

    def __init__(self, stem: Path, classes: int = 0) -> None:
        super().__init__(stem)
        self.to_targets: Callable[[Labels], Floats] = partial(multi_hot, classes=classes)

    def image(self, row: int) -> Pixels:
        return cached_pixels(self._pack[row])

    def example(self, row: int, rules: Preprocessing) -> Tensors:
        return {"images": evaluation_view(self.image(row), rules)}

    def training_example(
        self, row: int, rules: Preprocessing, params: SamplingParams, random: Random
    ) -> _Example:
        return _Example(*view_and_window(self.image(row), rules, params.augment, random), row)

    def collate(
        self, examples: list[_Example], params: SamplingParams, random: np.random.Generator
    ) -> Batch:
        """Targets are soft: a share for each class, and then any teacher features."""
        images = np.stack([example.image for example in examples])
        rows = [example.row for example in examples]
        targets = self.to_targets(self.labels[rows])
        if self.hints is not None:  # as further columns, so that they are mixed alike
            targets = np.concatenate([targets, self.hints[rows]], axis=1)
        mixed, targets = mix_batch(images, targets, params.augment, random)
        batch = Batch({"images": mixed}, {"targets": targets})
        if self.maps is not None and examples[0].window is not None:
            windows = np.array([example.window for example in examples], np.float32)
            batch.targets.update(maps=self.maps[rows], windows=windows)
        return batch

    def epoch_rows(self, params: SamplingParams, random: np.random.Generator) -> list[Rows]:
        classes = self.labels[:, 0]
        if params.sampler == "balanced":
            return class_balanced(classes, params.batch_size, random)
        if params.sampler == "pk":
            return p_by_k(classes, params.batch_size, params.images_per_class, random)
        return super().epoch_rows(params, random)

    def evaluation_batches(
        self, rules: Preprocessing, batch_size: int, rows: Sequence[int] | None = None
    ) -> Iterator[NDArray[np.uint8]]:
        return map(first_of, self.evaluation_inputs(rules, batch_size, rows))

    def sample_views(
        self, rules: Preprocessing, count: int, batch_size: int
    ) -> list[NDArray[np.uint8]]:
        return list(map(first_of, self.sample_inputs(rules, count, batch_size)))


class TaughtSplit(PackedSplit):
    """With a teacher's cached features."""

    def __init__(self, stem: Path, classes: int, teacher: Path) -> None:
        super().__init__(stem, classes)
        self.hints: np.ndarray = np.load(teacher / HINTS_FILE, mmap_mode="r")
        if (teacher / MAPS_FILE).exists():
            self.maps = _Maps(np.load(teacher / MAPS_FILE, mmap_mode="r"), np.arange(len(self)))

    def for_fold(self, rows: np.ndarray, fold: int) -> Self:
        part = super().for_fold(rows, fold)
        part.hints = self.hints[rows]
        part.maps = self.maps and _Maps(self.maps.stored, rows)
        return part

    def identity(self) -> bytes:
        return digest_of(super().identity() + hashlib.sha256(self.hints.data).digest())
