"""Which anchors learn which objects, where the predictions decide. No gradient passes here.

The host lists each object's candidates, which follow from the labels. The device ranks them, and
fills a fixed number of slots for each object, so the host never needs to know the result.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import paddle
from paddle import Tensor

from paddleline.models.device_tensors import floats, sums_at, upload
from paddleline.tasks.detection.data.objects import Objects
from paddleline.tasks.detection.model.anchors import Anchors
from paddleline.tasks.detection.model.assigners import judged
from paddleline.tasks.detection.model.losses import iou
from paddleline.vision.images.boxes import around, centres, contain, sides

CANDIDATES = 13  # the most anchors that one object takes


class Slots(NamedTuple):
    """`CANDIDATES` for each object of a batch, whose anchors are numbered through."""

    places: Tensor
    boxes: Tensor
    classes: Tensor
    quality: Tensor  # the score that the anchor should learn to give, or 0 if the slot is empty
    counts: Tensor  # by image and anchor: whether its scores are judged

    def soft_targets(self, classes: int) -> Tensor:
        flat = sums_at(
            self.places * classes + self.classes, self.quality, self.counts.size * classes
        )
        return flat.reshape([*self.counts.shape, classes])


class _Pairs:
    """Each plain object with each anchor inside it, and the IoU of that anchor's predicted box."""

    def __init__(
        self, images: Sequence[Objects], anchors: Anchors, boxes: Tensor, margin: float = 0
    ) -> None:
        plain = [own.where(own.is_plain) for own in images]
        rows = np.arange(len(images)).repeat([len(own.boxes) for own in plain])
        self._is_real = len(rows) > 0
        if not self._is_real:  # a stand-in that fills no slot, as no tensor may be empty
            rows, plain = np.zeros(1, int), [Objects(anchors.boxes[:1], *np.zeros((2, 1), int))]
        self.truth = Objects(*map(np.concatenate, zip(*plain, strict=True)))
        # An object is taken to be at least a cell wide, so that a tiny one has an anchor too.
        extents = sides(self.truth.boxes).clip(anchors.strides.min()) + margin
        reach = around(centres(self.truth.boxes), extents).astype(np.float32)
        inside = np.flatnonzero(contain(reach, anchors.points))
        self.objects, self.anchors = np.divmod(inside, len(anchors.points))
        self.places = upload(rows[self.objects] * len(anchors.points) + self.anchors)
        self._counts = floats(judged(images, anchors.points))
        self._groups = upload(self.objects)
        self._boxes = floats(self.truth.boxes)
        self._classes = upload(self.truth.classes)
        predicted = boxes.detach().flatten(0, 1).gather(self.places)
        self.overlaps = iou(self._boxes.gather(self._groups), predicted) * self._is_real

        sizes = np.bincount(self.objects, minlength=len(rows))[:, None]
        slots = sizes.cumsum(0) - sizes + np.arange(CANDIDATES)
        self._slots = upload(slots.clip(max=len(inside) - 1).ravel())
        self.has_slot = floats((np.arange(CANDIDATES) < sizes) * self._is_real)

    def scores(self, scores: Tensor) -> Tensor:
        """Each anchor's for its object's class."""
        columns = self._classes.gather(self._groups)
        return scores.detach().flatten().gather(self.places * scores.shape[2] + columns)

    def best(self, values: Tensor, largest: bool) -> Tensor:
        """The pair in each slot: each object's best, in order."""
        return _order(self._groups, values, largest).gather(self._slots)

    def in_slots(self, values: Tensor, pairs: Tensor) -> Tensor:
        return values.gather(pairs).reshape([-1, CANDIDATES])

    def unshared(self, pairs: Tensor, wanted: Tensor, values: Tensor, largest: bool) -> Tensor:
        """Which wanted slots are filled. An anchor that several objects want goes to the best."""
        claims = (self.places.gather(pairs) + 1) * wanted.flatten().astype("int64")
        order = _order(claims, values.gather(pairs), largest)
        ranked = claims.gather(order)
        is_first = ranked != paddle.concat([paddle.zeros([1], "int64"), ranked[:-1]])
        return sums_at(order, is_first.astype("float32"), len(order)).reshape(wanted.shape)

    def filled(self, pairs: Tensor, is_filled: Tensor, quality: Tensor) -> Slots:
        places, objects = self.places.gather(pairs), self._groups.gather(pairs)
        chosen = sums_at(places, is_filled.flatten(), self._counts.size)
        return Slots(
            places,
            self._boxes.gather(objects),
            self._classes.gather(objects),
            (quality * is_filled).flatten(),
            self._counts.maximum(chosen.reshape(self._counts.shape)),
        )


def by_alignment(
    images: Sequence[Objects], anchors: Anchors, boxes: Tensor, scores: Tensor
) -> Slots:
    """Task-aligned: the anchors that are good at both the class and the box (Feng et al., 2021)."""
    pairs = _Pairs(images, anchors, boxes)
    merit = pairs.scores(scores) * pairs.overlaps**6
    best = pairs.best(merit, largest=True)
    is_filled = pairs.unshared(best, pairs.has_slot, pairs.overlaps, largest=True)
    merit, overlaps = (pairs.in_slots(own, best) * is_filled for own in (merit, pairs.overlaps))
    quality = merit / merit.max(1, keepdim=True).clip(1e-30) * overlaps.max(1, keepdim=True)
    return pairs.filled(best, is_filled, quality)


def by_cost(images: Sequence[Objects], anchors: Anchors, boxes: Tensor, scores: Tensor) -> Slots:
    """SimOTA with soft labels (Lyu et al., 2022): a better found object takes more anchors."""
    pairs = _Pairs(images, anchors, boxes)
    overlaps, own = pairs.overlaps, pairs.scores(scores).clip(1e-7, 1 - 1e-7)
    entropy = -overlaps * own.log() - (1 - overlaps) * (1 - own).log()
    middles = floats(centres(pairs.truth.boxes)).gather(upload(pairs.objects))
    cells = floats(np.column_stack([anchors.points, anchors.strides])).gather(upload(pairs.anchors))
    (x, y, stride), (middle_x, middle_y) = cells.unbind(1), middles.unbind(1)
    away = ((x - middle_x).square() + (y - middle_y).square()).sqrt() / stride
    off_centre = ((away - 3).clip(max=30) * math.log(10)).exp()
    cost = entropy * (overlaps - own).square() - 3 * (overlaps + 1e-7).log() + off_centre
    nearest = pairs.in_slots(overlaps, pairs.best(overlaps, largest=True)) * pairs.has_slot
    quotas = nearest.sum(1, keepdim=True).floor().clip(1)
    is_due = (paddle.arange(CANDIDATES, dtype="float32") < quotas).astype("float32")
    cheapest = pairs.best(cost, largest=False)
    is_filled = pairs.unshared(cheapest, pairs.has_slot * is_due, cost, largest=False)
    return pairs.filled(cheapest, is_filled, pairs.in_slots(overlaps, cheapest))


def on_objects(images: Sequence[Objects], anchors: Anchors, boxes: Tensor, least: float) -> Tensor:
    """By image and anchor: 1 if its box has this IoU with an object, and otherwise 0.

    From an IoU of a half, a box has its centre in the object. That centre must lie in its cell.
    """
    pairs = _Pairs(images, anchors, boxes, margin=anchors.strides.max())
    hits = (pairs.overlaps >= least).astype("float32")
    return sums_at(pairs.places, hits, boxes.size // 4).clip(max=1).reshape(boxes.shape[:2])


def _order(groups: Tensor, values: Tensor, largest: bool) -> Tensor:
    """Sort by group, and then by value, with one key. No value may be negative."""
    ranks = (values.clip(1e-37).log() * (-(2**24) if largest else 2**24)).astype("int64")
    return (groups * 2**32 + ranks).argsort(stable=True)
