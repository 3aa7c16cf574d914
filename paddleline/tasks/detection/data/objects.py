"""The objects of one image: as they are labelled, and as a model finds them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from paddleline.data.tensors import Tensors
from paddleline.vision.images.boxes import Kind, areas, clipped
from paddleline.vision.images.params import Preprocessing, Shape
from paddleline.vision.images.resize import placement

PADDING = -1  # in place of a class, where an image has fewer objects than others in its batch
LEAST_SCORE = 0.001
DECIMALS = 2  # of a coordinate


class Objects(NamedTuple):
    boxes: np.ndarray
    classes: np.ndarray
    kinds: np.ndarray

    @property
    def is_plain(self) -> np.ndarray:
        return np.equal(self.kinds, Kind.PLAIN)

    def where(self, chosen: np.ndarray) -> Self:
        return type(self)(*(field[chosen] for field in self))


class Detections(NamedTuple):
    """The surest first."""

    boxes: np.ndarray
    classes: np.ndarray
    scores: np.ndarray

    def where(self, chosen: np.ndarray) -> Self:
        return type(self)(*(field[chosen] for field in self))

    def reaching(self, min_scores: np.ndarray) -> Self:
        return self.where(self.scores >= min_scores[self.classes])


def padded(images: Sequence[Objects]) -> Tensors:
    shape = len(images), max((len(objects.classes) for objects in images), default=0)
    batch = Objects(np.zeros((*shape, 4)), np.full(shape, PADDING), np.zeros(shape, np.int8))
    for row, objects in enumerate(images):
        for field, values in zip(batch, objects, strict=True):
            field[row, : len(values)] = values
    return batch._asdict()


def unpadded(targets: Tensors) -> list[Objects]:
    rows = map(Objects, *(targets[name] for name in Objects._fields))
    return [objects.where(objects.classes != PADDING) for objects in rows]


def detections(outputs: Tensors, shape: Shape, rules: Preprocessing) -> Detections:
    """From one image's outputs, in pixels of its original. Scoring and `predict` both come here."""
    height, width = shape
    corners = outputs["boxes"].astype(float).reshape(-1, 2)
    boxes = placement(shape, rules).to_original(corners).reshape(-1, 4)
    boxes = clipped(boxes, width, height).round(DECIMALS)
    found = Detections(boxes, outputs["classes"], outputs["scores"])
    return found.where((found.scores >= LEAST_SCORE) & (areas(boxes) > 0))
