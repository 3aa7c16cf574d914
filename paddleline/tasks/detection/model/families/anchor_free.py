"""Detectors in which a cell predicts its distance to each side of a box."""

import math
from collections.abc import Sequence

import numpy as np
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.tasks.detection.data.objects import Objects
from paddleline.tasks.detection.model import losses
from paddleline.tasks.detection.model.anchors import Anchors, cell_centres, grown
from paddleline.tasks.detection.model.dynamic_assigners import by_alignment, by_cost
from paddleline.tasks.detection.model.families.base import RARE, Losses, Network, mass, positives
from paddleline.tasks.detection.model.layers.heads import Head, Predictions, Stack, Tower
from paddleline.vision.backbones.families.necks import FeaturePyramid, separable
from paddleline.vision.backbones.feature_maps import Backbone
from paddleline.vision.images.params import Shape


def origins_and_steps(anchors: Anchors) -> tuple[np.ndarray, np.ndarray]:
    """A box is its cell's origin, plus its distances times these steps."""
    return np.tile(anchors.points, 2), anchors.strides[:, None] * [-1, -1, 1, 1]


class _AnchorFree(Network):
    strides: tuple[int, ...]

    def __init__(
        self,
        classes: int,
        backbone: Backbone,
        shape: Shape,
        width: int,
        depth: int,
        start: Sequence[float],
    ) -> None:
        neck, head = self.neck_and_head(backbone.widths, classes, width, depth, start)
        super().__init__(Stack(backbone, neck, head), cell_centres(shape, self.strides))
        origins, steps = origins_and_steps(self.anchors)
        self.constant("origins", origins)
        self.constant("steps", steps)

    def neck_and_head(
        self, inputs: Sequence[int], classes: int, width: int, depth: int, start: Sequence[float]
    ) -> tuple[nn.Layer, nn.Layer]:
        """`start` is what an untrained head gives as offsets."""
        extra = len(self.strides) - len(inputs)
        neck = FeaturePyramid(inputs, width, separable, bottom_up=True, extra=extra)
        return neck, Head(
            [Tower(width, len(self.strides), depth, separable=True)],
            Predictions(neck.widths, 1, start),
            Predictions(neck.widths, 1, [RARE] * classes),
        )

    def scores(self, logits: Tensor) -> Tensor:
        return functional.sigmoid(logits)

    def distances(self, offsets: Tensor) -> Tensor:
        """In cells."""
        raise NotImplementedError

    def decoded(self, offsets: Tensor, logits: Tensor) -> list[Tensor]:
        return [self.distances(offsets) * self.steps + self.origins, self.scores(logits)]


class Light(_AnchorFree):
    """The default. Its scores learn the boxes' IoU, and soft-label SimOTA assigns, as in RTMDet."""

    strides = (8, 16, 32)

    def __init__(
        self, classes: int, backbone: Backbone, shape: Shape, width: int = 96, depth: int = 2
    ) -> None:
        super().__init__(classes, backbone, shape, width, depth, [math.log(2)] * 4)

    def distances(self, offsets: Tensor) -> Tensor:
        return grown(offsets)

    def losses(
        self,
        offsets: Tensor,
        logits: Tensor,
        boxes: Tensor,
        scores: Tensor,
        truths: Sequence[Objects],
    ) -> Losses:
        slots = by_cost(truths, self.anchors, boxes, scores)
        divisor = mass(slots.quality, len(truths))
        of_classes = losses.quality_focal(logits, slots.soft_targets(logits.shape[2]))
        of_boxes = losses.generalized_iou(positives(boxes, slots.places), slots.boxes)
        return {
            "classes": (of_classes.sum(2) * slots.counts).sum() / divisor,
            "boxes": 2 * (of_boxes * slots.quality).sum() / divisor,
        }


class PicoDet(_AnchorFree):
    """Yu et al., 2021. Each side is a distribution over distances, and assignment task-aligned."""

    strides = (8, 16, 32, 64)

    def __init__(
        self,
        classes: int,
        backbone: Backbone,
        shape: Shape,
        width: int = 96,
        depth: int = 2,
        bins: int = 8,
    ) -> None:
        super().__init__(classes, backbone, shape, width, depth, [0] * 4 * bins)
        self._bins = bins
        self.constant("lengths", np.arange(bins))

    def distances(self, offsets: Tensor) -> Tensor:
        shares = functional.softmax(offsets.reshape([0, 0, 4, self._bins]))
        return (shares * self.lengths).sum(-1)

    def losses(
        self,
        offsets: Tensor,
        logits: Tensor,
        boxes: Tensor,
        scores: Tensor,
        truths: Sequence[Objects],
    ) -> Losses:
        slots = by_alignment(truths, self.anchors, boxes, scores)
        divisor = mass(slots.quality, len(truths))
        anchors = slots.places % len(self.origins)
        distances = (slots.boxes - self.origins.gather(anchors)) / self.steps.gather(anchors)
        by_side = positives(offsets, slots.places).reshape([-1, 4, self._bins])
        of_classes = losses.varifocal(logits, slots.soft_targets(logits.shape[2]))
        of_boxes = losses.generalized_iou(positives(boxes, slots.places), slots.boxes)
        of_sides = losses.distribution_focal(by_side, distances)
        return {
            "classes": (of_classes.sum(2) * slots.counts).sum() / divisor,
            "boxes": 2.5 * (of_boxes * slots.quality).sum() / divisor,
            "sides": 0.5 * (of_sides * slots.quality).sum() / divisor,
        }
