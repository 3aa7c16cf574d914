"""Which anchors learn which objects, where the labels alone decide. So the host works it out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from paddle import Tensor

from paddleline.models.device_tensors import floats, sums_at, upload
from paddleline.tasks.detection.data.objects import Objects
from paddleline.tasks.detection.model.anchors import Anchors, Weights, encoded
from paddleline.vision.images.boxes import around, centres, contain, iou


class Choice(NamedTuple):
    """For one image."""

    anchors: np.ndarray
    objects: np.ndarray  # for each of those
    unsure: np.ndarray = np.empty(0, int)  # anchors that are not background either


class Assignment(NamedTuple):
    """For a batch, whose anchors are numbered through. All but `counts` is of the positives."""

    places: np.ndarray
    boxes: np.ndarray
    classes: np.ndarray
    weights: np.ndarray  # 1, except for a first stand-in, which keeps every tensor from being empty
    counts: np.ndarray  # by image and anchor: whether its scores are judged

    @property
    def anchors(self) -> np.ndarray:
        return np.remainder(self.places, self.counts.shape[1])

    def one_hot(self, classes: int) -> Tensor:
        places = upload(self.places * classes + self.classes)
        flat = sums_at(places, floats(self.weights), self.counts.size * classes)
        return flat.reshape([*self.counts.shape, classes])

    def class_targets(self, background: int) -> np.ndarray:
        targets = np.full(self.counts.shape, background)
        targets.flat[self.places[1:]] = self.classes[1:]
        return targets

    def offsets(self, references: np.ndarray, weights: Weights) -> Tensor:
        """Of the boxes from their anchors' `references`."""
        return encoded(floats(self.boxes), floats(references[self.anchors]), weights)


def assign(
    images: Sequence[Objects], points: np.ndarray, choose: Callable[[Objects], Choice]
) -> Assignment:
    """`choose` is given each image's plain objects, if any. `points` are the anchors' centres."""
    counts = judged(images, points)
    positives = [(np.zeros(1, int), np.array([[0.0, 0, 1, 1]]), np.zeros(1, int))]
    for row, objects in enumerate(images):
        plain = objects.where(objects.is_plain)
        choice = choose(plain) if len(plain.boxes) else Choice(*[np.empty(0, int)] * 3)
        counts[row, choice.unsure] = 0
        counts[row, choice.anchors] = 1
        own = plain.where(choice.objects)
        positives.append((row * len(points) + choice.anchors, own.boxes, own.classes))
    places, boxes, classes = map(np.concatenate, zip(*positives, strict=True))
    return Assignment(places, boxes, classes, np.arange(len(places)).clip(max=1), counts)


def judged(images: Sequence[Objects], points: np.ndarray) -> np.ndarray:
    """By image and point: 0 within a crowd or a difficult object, and otherwise 1."""
    ignored = [contain(own.boxes[~own.is_plain], points).any(0) for own in images]
    return np.logical_not(ignored).astype(np.float32)


def by_overlap(truth: Objects, boxes: np.ndarray, low: float, high: float, rescue: bool) -> Choice:
    """Positive from an IoU of `high`, and background below `low` (Ren et al., 2015).

    With `rescue`, each object's best anchors are positive whatever their IoU.
    """
    overlaps = iou(truth.boxes.astype(np.float32)[:, None], boxes)
    best = overlaps.max(0)
    is_positive = best >= high
    if rescue:
        is_positive |= ((overlaps == overlaps.max(1, keepdims=True)) & (overlaps > 0)).any(0)
    (chosen,) = np.nonzero(is_positive)
    unsure = np.flatnonzero(best >= low)
    return Choice(chosen, overlaps[:, chosen].argmax(0), unsure)


def by_shape(truth: Objects, anchors: Anchors) -> Choice:
    """YOLOv3's: the anchor of the nearest shape, in the cell of the object's centre."""
    cells = around(anchors.points, anchors.strides[:, None])
    objects, candidates = np.nonzero(contain(cells, centres(truth.boxes)).T)
    concentric = around(centres(truth.boxes)[objects], anchors.extents[candidates])
    fit = iou(truth.boxes[objects], concentric)
    best = np.flatnonzero(_ranks(objects, fit) == 0)
    chosen = best[_ranks(candidates[best], fit[best]) == 0]  # where objects want one anchor
    return Choice(candidates[chosen], objects[chosen])


def _ranks(groups: np.ndarray, merit: np.ndarray) -> np.ndarray:
    """Each element's place within its group, from 0 for the best."""
    order = np.lexsort((-merit, groups))
    ranks = np.empty(len(order), int)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks
