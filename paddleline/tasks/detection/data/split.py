"""A split's packed images and boxes, as examples and batches."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from random import Random
from typing import NotRequired, TypedDict

import numpy as np

from paddleline.data.cache import BaseSplit, Batch
from paddleline.data.pack import digest_of
from paddleline.data.tensors import Tensors
from paddleline.tasks.detection.data.augment import Scene, training_view
from paddleline.tasks.detection.data.objects import Objects, padded
from paddleline.tasks.detection.data.params import Preprocessing, SamplingParams
from paddleline.vision.images.boxes import moved
from paddleline.vision.images.packing import DecodedImages, cached_pixels
from paddleline.vision.images.resize import evaluation_view

_IMAGE = np.dtype([("shape", "<i8", 2), ("objects", "<i8")])
_OBJECT = np.dtype([("class", "<i8"), ("box", "<f8", 4), ("kind", "i1"), ("area", "<f8")])


class Target(TypedDict):
    """As the manifest holds it, in pixels of the upright original."""

    shape: Sequence[int]  # height, width
    objects: Sequence[tuple[int, Sequence[float], int]]  # class, box, kind
    areas: NotRequired[Sequence[float]]  # of each, as the label file states it, or 0


def stated_areas(target: Target) -> Sequence[float]:
    return target.get("areas", [0] * len(target["objects"]))


def write_targets(targets: list[Target], stem: Path) -> None:
    images = [(target["shape"], len(target["objects"])) for target in targets]
    objects = [
        (*own, area)
        for target in targets
        for own, area in zip(target["objects"], stated_areas(target), strict=True)
    ]
    np.save(stem.with_suffix(".images.npy"), np.array(images, _IMAGE))
    np.save(stem.with_suffix(".objects.npy"), np.array(objects, _OBJECT))


class BoxSplit(BaseSplit):
    def __init__(self, stem: Path) -> None:
        super().__init__(stem)
        images = np.load(stem.with_suffix(".images.npy"))
        objects = np.load(stem.with_suffix(".objects.npy"))
        self._stored = images, objects
        self.shapes = images["shape"]
        self.counts = images["objects"]
        self.all_objects = Objects(objects["box"], objects["class"], objects["kind"])
        self._ends = self.counts.cumsum()
        self._images = DecodedImages(self._pack)  # a mosaic takes four for each view

    def numbers(self, row: int) -> np.ndarray:
        """Of an image's objects, within `all_objects`."""
        return np.arange(self._ends[row] - self.counts[row], self._ends[row])

    def objects(self, row: int) -> Objects:
        """In pixels of the original."""
        return self.all_objects.where(self.numbers(row))

    def scene(self, row: int) -> Scene:
        """At the size at which it is cached."""
        image = self._images[row]
        objects = self.objects(row)
        scale = np.divide(image.shape[:2], self.shapes[row])[::-1]
        boxes = moved(objects.boxes, scale)
        return Scene(image, objects._replace(boxes=boxes), self.numbers(row), boxes)

    def example(self, row: int, rules: Preprocessing) -> Tensors:
        return {"images": evaluation_view(cached_pixels(self._pack[row]), rules)}

    def targets(self, rows: Sequence[int]) -> Tensors:
        targets = padded([self.objects(row) for row in rows])
        areas = np.zeros(targets["classes"].shape)
        for place, row in enumerate(rows):
            areas[place, : self.counts[row]] = self._stored[1]["area"][self.numbers(row)]
        return targets | {"shapes": self.shapes[list(rows)], "areas": areas}

    def training_example(
        self, row: int, rules: Preprocessing, params: SamplingParams, random: Random
    ) -> Scene:
        def another() -> Scene:
            (other,) = random.choices(range(len(self)), cum_weights=self._cumulative_chances)
            return self.scene(other)

        return training_view(self.scene(row), another, self._rarity, rules, params.augment, random)

    def collate(
        self, examples: list[Scene], params: SamplingParams, random: np.random.Generator
    ) -> Batch:
        """Here the boxes are in pixels of the views."""
        images, objects, _, _ = zip(*examples, strict=True)
        return Batch({"images": np.stack(images)}, padded(objects))

    def identity(self) -> bytes:
        return digest_of(b"".join(array.tobytes() for array in (self._pack.index, *self._stored)))

    @cached_property
    def _rarity(self) -> np.ndarray:
        """By class. It is 1 for one of the usual frequency."""
        counts = np.bincount(self.all_objects.classes, minlength=1)
        return np.sqrt(counts.mean() / counts.clip(1))

    @cached_property
    def _cumulative_chances(self) -> list[float]:
        """A mosaic favours the images with rare classes (after Gupta et al., 2019)."""
        chances = np.ones(len(self))
        rows = np.arange(len(self)).repeat(self.counts)
        np.maximum.at(chances, rows, self._rarity[self.all_objects.classes])
        return list(chances.cumsum().tolist())
