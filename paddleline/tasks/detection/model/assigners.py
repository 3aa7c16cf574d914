"""Which anchors of an image learn which of its objects. No gradient passes through here."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from paddleline.tasks.detection.data.objects import Objects
from paddleline.tasks.detection.model.anchors import Anchors
from paddleline.vision.images.boxes import around, centres, contain, iou, sides

CANDIDATES = 13  # the most anchors that one object takes


class Choice(NamedTuple):
    """For one image."""

    anchors: np.ndarray
    objects: np.ndarray  # for each of those
    quality: np.ndarray  # likewise: the score that it should learn to give
    unsure: np.ndarray = np.empty(0, int)  # anchors that are not background either


class Assignment(NamedTuple):
    """For a batch, whose anchors are numbered through. All but `counts` is of the positives."""

    places: np.ndarray
    boxes: np.ndarray
    classes: np.ndarray
    quality: np.ndarray
    counts: np.ndarray  # by image and anchor: whether its scores are judged

    @property
    def anchors(self) -> np.ndarray:
        return np.remainder(self.places, self.counts.shape[1])

    @property
    def mass(self) -> float:
        """What losses are divided by. Its floor keeps a batch of background from looming large."""
        return max(float(self.quality.sum()), len(self.counts))

    def soft_targets(self, classes: int) -> np.ndarray:
        targets = np.zeros((self.counts.size, classes), np.float32)
        targets[self.places, self.classes] = self.quality
        return targets.reshape(*self.counts.shape, classes)

    def class_targets(self, background: int) -> np.ndarray:
        targets = np.full(self.counts.shape, background)
        targets.flat[self.places] = self.classes
        return targets


def assign(
    images: Sequence[Objects], points: np.ndarray, choose: Callable[[int, Objects], Choice]
) -> Assignment:
    """`choose` is given each image's place in the batch, and its plain objects, if it has any.

    `points` are the anchors' centres, for all images or for each.
    """
    points = np.broadcast_to(points, (len(images), *points.shape[-2:]))
    counts = np.ones(points.shape[:2], np.float32)
    positives = []
    for row, objects in enumerate(images):
        plain = objects.where(objects.is_plain)
        choice = choose(row, plain) if len(plain.boxes) else Choice(*[np.empty(0, int)] * 3)
        counts[row, contain(objects.boxes[~objects.is_plain], points[row]).any(0)] = 0
        counts[row, choice.unsure] = 0
        counts[row, choice.anchors] = 1
        own = plain.where(choice.objects)
        numbered = row * points.shape[1] + choice.anchors
        positives.append((numbered, own.boxes, own.classes, choice.quality))
    places, boxes, classes, quality = map(np.concatenate, zip(*positives, strict=True))
    return Assignment(places, boxes, classes, quality, counts)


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
    return Choice(chosen, overlaps[:, chosen].argmax(0), np.ones(len(chosen)), unsure)


def by_shape(truth: Objects, anchors: Anchors, predicted: np.ndarray, ignore: float) -> Choice:
    """YOLOv3's: the anchor of the nearest shape, in the cell of the object's centre.

    Any other whose box has an IoU of `ignore` with an object is not background.
    """
    cells = around(anchors.points, anchors.strides[:, None])
    objects, candidates = np.nonzero(contain(cells, centres(truth.boxes)).T)
    concentric = around(centres(truth.boxes)[objects], anchors.extents[candidates])
    fit = iou(truth.boxes[objects], concentric)
    chosen = _unshared(np.flatnonzero(_ranks(objects, fit) == 0), candidates, fit)
    unsure = np.flatnonzero(iou(truth.boxes[:, None], predicted).max(0) >= ignore)
    return Choice(candidates[chosen], objects[chosen], np.ones(len(chosen)), unsure)


def by_alignment(truth: Objects, anchors: Anchors, boxes: np.ndarray, scores: np.ndarray) -> Choice:
    """Task-aligned: the anchors that are good at both the class and the box (Feng et al., 2021)."""
    objects, candidates, overlaps = _pairs(truth, anchors, boxes)
    merit = scores[candidates, truth.classes[objects]] * overlaps**6
    chosen = _unshared(np.flatnonzero(_ranks(objects, merit) < CANDIDATES), candidates, overlaps)
    objects, merit, overlaps = objects[chosen], merit[chosen], overlaps[chosen]
    quality = merit / _group_max(objects, merit).clip(1e-30) * _group_max(objects, overlaps)
    return Choice(candidates[chosen], objects, quality)


def by_cost(truth: Objects, anchors: Anchors, boxes: np.ndarray, scores: np.ndarray) -> Choice:
    """SimOTA with soft labels (Lyu et al., 2022): a better found object takes more anchors."""
    objects, candidates, overlaps = _pairs(truth, anchors, boxes)
    own = scores[candidates, truth.classes[objects]].astype(float).clip(1e-7, 1 - 1e-7)
    entropy = -overlaps * np.log(own) - (1 - overlaps) * np.log1p(-own)
    away = np.hypot(*(anchors.points[candidates] - centres(truth.boxes)[objects]).T)
    off_centre = 10 ** np.minimum(away / anchors.strides[candidates] - 3, 30)
    cost = entropy * (overlaps - own) ** 2 - 3 * np.log(overlaps + 1e-7) + off_centre
    quotas = np.bincount(objects, overlaps * (_ranks(objects, overlaps) < CANDIDATES))
    wanted = np.flatnonzero(_ranks(objects, -cost) < quotas.astype(int).clip(1)[objects])
    chosen = _unshared(wanted, candidates, -cost)
    return Choice(candidates[chosen], objects[chosen], overlaps[chosen])


def _pairs(truth: Objects, anchors: Anchors, boxes: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each object with each anchor inside it, and the IoU of that anchor's predicted box.

    An object is taken to be at least a cell wide, so that a tiny one has an anchor too.
    """
    reach = around(centres(truth.boxes), sides(truth.boxes).clip(anchors.strides.min()))
    objects, candidates = np.nonzero(contain(reach.astype(np.float32), anchors.points))
    return objects, candidates, iou(truth.boxes[objects], boxes[candidates])


def _ranks(groups: np.ndarray, merit: np.ndarray) -> np.ndarray:
    """Each element's place within its group, from 0 for the best."""
    order = np.lexsort((-merit, groups))
    ranks = np.empty(len(order), int)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks


def _unshared(pairs: np.ndarray, anchors: np.ndarray, merit: np.ndarray) -> np.ndarray:
    """An anchor that several objects want goes to the one with the most merit."""
    return pairs[_ranks(anchors[pairs], merit[pairs]) == 0]


def _group_max(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    largest = np.zeros(groups.max(initial=0) + 1)
    np.maximum.at(largest, groups, values)
    return largest[groups]
