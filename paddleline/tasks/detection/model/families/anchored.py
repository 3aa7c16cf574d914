"""One-stage detectors that adjust boxes of preset shapes."""

from collections.abc import Sequence

import numpy as np
import paddle
from paddle import Tensor
from paddle.nn import functional

from paddleline.models.device_tensors import floats, upload
from paddleline.tasks.detection.data.objects import Objects
from paddleline.tasks.detection.model import losses
from paddleline.tasks.detection.model.anchors import (
    decoded_boxes,
    grown,
    on_grids,
    shaped,
    spanning,
)
from paddleline.tasks.detection.model.assigners import assign, by_overlap, by_shape
from paddleline.tasks.detection.model.dynamic_assigners import on_objects
from paddleline.tasks.detection.model.families.base import (
    RARE,
    Losses,
    Network,
    mass,
    positives,
    total,
)
from paddleline.tasks.detection.model.layers.heads import Head, Predictions, Stack, Tower
from paddleline.vision.backbones.families.necks import (
    ExtraLevels,
    FeaturePyramid,
    RoutedPyramid,
    dense,
)
from paddleline.vision.backbones.feature_maps import Backbone
from paddleline.vision.images.boxes import centres, sides
from paddleline.vision.images.params import Shape

FIVE_LEVELS = (8, 16, 32, 64, 128)
# Redmon and Farhadi, 2018, section 2.3: COCO's clusters, in pixels.
YOLO_EXTENTS = (10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, 198, 373, 326)


class RetinaNet(Network):
    """Lin et al., 2017. The paper has a width of 256, a depth of 4 and anchors of 4 cells."""

    weights = (1, 1, 1, 1)

    def __init__(
        self,
        classes: int,
        backbone: Backbone,
        shape: Shape,
        width: int = 64,
        depth: int = 2,
        anchor_cells: float = 3,
    ) -> None:
        neck = FeaturePyramid(backbone.widths, width, dense, extra=2)
        octave = anchor_cells * 2 ** (np.arange(3) / 3)
        extents = {stride: shaped(stride * octave) for stride in FIVE_LEVELS}
        head = Head(
            [Tower(width, len(extents), depth) for _ in ("boxes", "classes")],
            Predictions(neck.widths, 9, [0] * 4, kernel=3),
            Predictions(neck.widths, 9, [RARE] * classes, kernel=3),
        )
        super().__init__(Stack(backbone, neck, head), on_grids(shape, extents))
        self.constant("references", self.anchors.boxes)

    def decoded(self, offsets: Tensor, logits: Tensor) -> list[Tensor]:
        return [decoded_boxes(offsets, self.references, self.weights), functional.sigmoid(logits)]

    def losses(
        self,
        offsets: Tensor,
        logits: Tensor,
        boxes: Tensor,
        scores: Tensor,
        truths: Sequence[Objects],
    ) -> Losses:
        references = self.anchors.boxes
        chosen = assign(
            truths, self.anchors.points, lambda own: by_overlap(own, references, 0.4, 0.5, True)
        )
        divisor = mass(floats(chosen.weights), len(truths))
        wanted = chosen.offsets(references, self.weights)
        of_classes = losses.focal(logits, chosen.one_hot(logits.shape[2]))
        of_boxes = (positives(offsets, chosen.places) - wanted).abs().sum(1)
        return {
            "classes": total(of_classes.sum(2), chosen.counts) / divisor,
            "boxes": total(of_boxes, chosen.weights) / divisor,
        }


class Ssd(Network):
    """Liu et al., 2016: no map is merged with another, and only the hardest negatives count."""

    has_background = True
    weights = (10, 10, 5, 5)
    negatives = 3  # for each positive

    def __init__(
        self,
        classes: int,
        backbone: Backbone,
        shape: Shape,
        width: int = 96,
        anchor_cells: float = 3,
    ) -> None:
        neck = ExtraLevels(backbone.widths, width, extra=2)
        sizes = {stride: stride * anchor_cells for stride in FIVE_LEVELS}
        extents = {
            stride: np.concatenate([shaped([size]), shaped([size * 2**0.5], [1])])
            for stride, size in sizes.items()
        }
        head = Head(
            [],
            Predictions(neck.widths, 4, [0] * 4, kernel=3, shared=False),
            Predictions(neck.widths, 4, [RARE] * classes + [0], kernel=3, shared=False),
        )
        super().__init__(Stack(backbone, neck, head), on_grids(shape, extents))
        self.constant("references", self.anchors.boxes)

    def decoded(self, offsets: Tensor, logits: Tensor) -> list[Tensor]:
        scores, _ = functional.softmax(logits).split([logits.shape[2] - 1, 1], axis=2)
        return [decoded_boxes(offsets, self.references, self.weights), scores]

    def losses(
        self,
        offsets: Tensor,
        logits: Tensor,
        boxes: Tensor,
        scores: Tensor,
        truths: Sequence[Objects],
    ) -> Losses:
        references = self.anchors.boxes
        chosen = assign(
            truths, self.anchors.points, lambda own: by_overlap(own, references, 0.5, 0.5, True)
        )
        divisor = mass(floats(chosen.weights), len(truths))
        background = scores.shape[2]
        targets = chosen.class_targets(background)
        of_classes = losses.softmax_entropy(logits, upload(targets))
        is_positive = targets != background
        quotas = (self.negatives * is_positive.sum(1, keepdims=True)).clip(self.negatives)
        most = min(int(quotas.max()), len(references))
        hardest, _ = (of_classes * floats(~is_positive * chosen.counts)).topk(most)
        wanted = chosen.offsets(references, self.weights)
        of_boxes = losses.smooth_l1(positives(offsets, chosen.places), wanted, 1)
        of_hardest = total(hardest, np.arange(most) < quotas)
        return {
            "classes": (total(of_classes, is_positive) + of_hardest) / divisor,
            "boxes": total(of_boxes, chosen.weights) / divisor,
        }


class YoloV3(Network):
    """Redmon and Farhadi, 2018. The offsets end with a logit for there being any object."""

    def __init__(
        self,
        classes: int,
        backbone: Backbone,
        shape: Shape,
        width: int = 48,
        anchors: Sequence[float] = YOLO_EXTENTS,
    ) -> None:
        neck = RoutedPyramid(backbone.widths, width)
        extents = dict(zip((8, 16, 32), np.reshape(anchors, (3, -1, 2)), strict=True))
        count = len(extents[8])
        head = Head(
            [],
            Predictions(neck.widths, count, [0, 0, 0, 0, RARE], shared=False),
            Predictions(neck.widths, count, [0] * classes, shared=False),
        )
        super().__init__(Stack(backbone, neck, head), on_grids(shape, extents))
        cells = self.anchors.strides[:, None].repeat(2, axis=1)
        self._corners = self.anchors.points - cells / 2
        self._pixels = shape[0] * shape[1]
        self.constant("corners", self._corners)
        self.constant("cells", cells)
        self.constant("extents", self.anchors.extents)

    def decoded(self, offsets: Tensor, logits: Tensor) -> list[Tensor]:
        shifts, logs, objectness = offsets.split([2, 2, 1], axis=2)
        middle = functional.sigmoid(shifts) * self.cells + self.corners
        boxes = spanning(middle, grown(logs) * self.extents)
        return [boxes, functional.sigmoid(objectness) * functional.sigmoid(logits)]

    def losses(
        self,
        offsets: Tensor,
        logits: Tensor,
        boxes: Tensor,
        scores: Tensor,
        truths: Sequence[Objects],
    ) -> Losses:
        anchors = self.anchors
        chosen = assign(truths, anchors.points, lambda truth: by_shape(truth, anchors))
        divisor = mass(floats(chosen.weights), len(truths))
        own = chosen.anchors
        in_cell = (centres(chosen.boxes) - self._corners[own]) / anchors.strides[own, None]
        wanted_logs = np.log(sides(chosen.boxes) / anchors.extents[own])
        shifts, logs, _ = positives(offsets, chosen.places).split([2, 2, 1], axis=1)
        of_boxes = (
            losses.cross_entropy(shifts, floats(in_cell)) + (logs - floats(wanted_logs)).abs()
        )
        smallness = 2 - sides(chosen.boxes).prod(1) / self._pixels
        is_object = floats(chosen.class_targets(-1) >= 0)
        # An anchor whose box already finds an object is not background either.
        counts = floats(chosen.counts) * (1 - on_objects(truths, anchors, boxes, 0.7))
        one_hot = floats(chosen.classes[:, None] == np.arange(logits.shape[2]))
        of_objects = losses.cross_entropy(paddle.unbind(offsets, 2)[4], is_object)
        of_classes = losses.cross_entropy(positives(logits, chosen.places), one_hot)
        return {
            "objects": (of_objects * counts.maximum(is_object)).sum() / divisor,
            "classes": total(of_classes.sum(1), chosen.weights) / divisor,
            "boxes": total(of_boxes.sum(1), smallness * chosen.weights) / divisor,
        }
