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
    rows: np.ndarray  # in the image's outputs

    def where(self, chosen: np.ndarray) -> Self:
        return type(self)(*(field[chosen] for field in self))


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


def detections(
    outputs: Tensors, shape: Shape, rules: Preprocessing, min_scores: np.ndarray | None = None
) -> Detections:
    """From one image's outputs, in pixels of its original. Scoring and `predict` both come here."""
    height, width = shape
    boxes = clipped(in_original(outputs["boxes"], shape, rules), width, height).round(DECIMALS)
    found = Detections(boxes, outputs["classes"], outputs["scores"], np.arange(len(boxes)))
    least = 0 if min_scores is None else min_scores[found.classes]
    return found.where((found.scores >= np.maximum(least, LEAST_SCORE)) & (areas(boxes) > 0))


def in_original(boxes: np.ndarray, shape: Shape, rules: Preprocessing) -> np.ndarray:
    corners = boxes.astype(float).reshape(-1, 2)
    return placement(shape, rules).to_original(corners).reshape(-1, 4)
