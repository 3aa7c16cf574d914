"""Faster R-CNN (Ren et al., 2015) on a feature pyramid, and Cascade R-CNN."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import paddle
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.data.tensors import padded_to
from paddleline.models.device_tensors import floats, in_float32, upload
from paddleline.tasks.detection.data.objects import Objects, padded
from paddleline.tasks.detection.model import losses
from paddleline.tasks.detection.model.anchors import (
    Weights,
    decoded_boxes,
    encoded,
    on_grids,
    shaped,
)
from paddleline.tasks.detection.model.assigners import Assignment, assign, by_overlap
from paddleline.tasks.detection.model.families.base import (
    RARE,
    Lesson,
    Losses,
    Network,
    positives,
    total,
)
from paddleline.tasks.detection.model.layers.heads import Head, Predictions, Stack, Tower
from paddleline.tasks.detection.model.regions import RegionPooling, best_places, rows_at
from paddleline.training.batch_parts import batch_part
from paddleline.vision.backbones.families.necks import FeaturePyramid, dense
from paddleline.vision.backbones.feature_maps import Backbone
from paddleline.vision.images.params import Shape

STRIDES = (8, 16, 32, 64)  # the last is only for proposals
POOLED_SIDE = 7
PROPOSAL_WEIGHTS = (1, 1, 1, 1)
SAMPLED_ANCHORS = 256  # of an image, at most half of them positive
CANDIDATES_PER_PROPOSAL = 4


class BoxHead(nn.Layer):
    """From a region's features to one box for all classes, and the classes' logits."""

    traceable = True

    def __init__(self, inputs: int, width: int, classes: int) -> None:
        super().__init__()
        layers = nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        self.hidden = nn.Sequential(*layers)
        self.offsets = nn.Linear(width, 4, nn.initializer.Normal(std=0.001))
        self.logits = nn.Linear(width, classes + 1, nn.initializer.Normal(std=0.01))

    def forward(self, pooled: Tensor) -> list[Tensor]:
        features = self.hidden(pooled.transpose([0, 2, 1, 3]).flatten(2))
        return [self.offsets(features), self.logits(features)]


class _Truth(NamedTuple):
    """A batch's objects on the device, padded. The first axis is the image."""

    boxes: Tensor
    classes: Tensor
    is_plain: Tensor  # these two have an axis for the regions in the middle
    is_ignored: Tensor
    # The objects replace the last proposals, as the first ones find nothing to learn from.
    as_regions: Tensor
    is_given: Tensor

    @classmethod
    def of(cls, truths: Sequence[Objects], proposals: int) -> Self:
        batch = Objects(
            **{name: padded_to(x, 1 + x.shape[1], 1) for name, x in padded(truths).items()}
        )
        is_there = np.arange(batch.classes.shape[1]) < [[len(own.boxes)] for own in truths]
        regions = np.zeros((len(truths), proposals, 5))
        for own, truth in zip(regions, truths, strict=True):
            boxes = truth.boxes[truth.is_plain][: proposals // 2]
            own[proposals - len(boxes) :] = np.column_stack([boxes, np.ones(len(boxes))])
        return cls(
            floats(batch.boxes),
            upload(batch.classes),
            floats(is_there & batch.is_plain).unsqueeze(1),
            floats(is_there & ~batch.is_plain).unsqueeze(1),
            *map(floats, np.split(regions, [4], axis=2)),
        )


class FasterRcnn(Network):
    has_background = True
    has_proposals = True
    ious: tuple[float, ...] = (0.5,)  # from which a region is positive, in each stage

    def __init__(
        self,
        classes: int,
        backbone: Backbone,
        shape: Shape,
        width: int = 64,
        hidden: int = 512,
        proposals: int = 100,
        anchor_cells: float = 3,
    ) -> None:
        neck = FeaturePyramid(backbone.widths, width, dense, extra=1)
        head = Head(
            [Tower(width, len(STRIDES), depth=1)],
            Predictions(neck.widths, 3, [0] * 4),
            Predictions(neck.widths, 3, [RARE]),
        )
        anchors = on_grids(shape, {stride: shaped([stride * anchor_cells]) for stride in STRIDES})
        super().__init__(Stack(backbone, neck, head, keep=len(STRIDES) - 1), anchors)
        self.pooling = RegionPooling(STRIDES[:-1], POOLED_SIDE)
        heads = [BoxHead(width * POOLED_SIDE**2, hidden, classes) for _ in self.ious]
        self.box_heads = nn.LayerList(heads)
        self._before_nms = min(CANDIDATES_PER_PROPOSAL * proposals, len(anchors.points))
        self._proposals = min(proposals, self._before_nms)
        self.constant("references", anchors.boxes)
        self.constant("limits", np.tile(shape[::-1], 2))

    def candidates(self, images: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        offsets, logits, *maps = in_float32(self.stack(images))
        regions = self._propose(offsets, logits)
        chances = []
        for stage, head in enumerate(self.box_heads):
            offsets, logits = in_float32(head(self.pooling(regions, *maps)))
            regions = self._inside(decoded_boxes(offsets, regions, _box_weights(stage)))
            chances.append(functional.softmax(logits))
        mean = sum(chances[1:], chances[0]) * (1 / len(chances))
        scores, _ = mean.split([mean.shape[2] - 1, 1], axis=2)
        return [regions, scores], maps

    def learn(self, images: Tensor, truths: Sequence[Objects]) -> Lesson:
        offsets, logits, *maps = in_float32(self.stack(images))
        terms = self._proposal_losses(offsets, logits, truths)
        proposed = self._propose(offsets.detach(), logits.detach())
        truth = _Truth.of(truths, self._proposals)
        for stage, (head, least_iou) in enumerate(zip(self.box_heads, self.ious, strict=True)):
            regions = proposed * (1 - truth.is_given) + truth.as_regions
            offsets, logits = in_float32(head(self.pooling(regions, *maps)))
            own = _box_losses(offsets, logits, regions, truth, least_iou, _box_weights(stage))
            terms |= {name: terms.get(name, 0) + 0.5**stage * loss for name, loss in own.items()}
            proposed = self._inside(decoded_boxes(offsets.detach(), regions, _box_weights(stage)))
        return Lesson(terms, None, maps)

    def _propose(self, offsets: Tensor, logits: Tensor) -> Tensor:
        boxes = self._inside(decoded_boxes(offsets, self.references, PROPOSAL_WEIGHTS))
        scores = functional.sigmoid(logits).flatten(1)
        return rows_at(boxes, best_places(boxes, scores, self._before_nms, self._proposals, 0.7))

    def _inside(self, boxes: Tensor) -> Tensor:
        return functional.relu(boxes).minimum(self.limits)

    def _proposal_losses(
        self, offsets: Tensor, logits: Tensor, truths: Sequence[Objects]
    ) -> Losses:
        references = self.anchors.boxes
        chosen = assign(
            truths, self.anchors.points, lambda own: by_overlap(own, references, 0.3, 0.7, True)
        )
        is_object = chosen.class_targets(-1) >= 0
        weights = _as_if_sampled(chosen, is_object, SAMPLED_ANCHORS, most_positive=0.5)
        divisor = batch_part().divisor(floats(weights).sum())
        wanted = chosen.offsets(references, PROPOSAL_WEIGHTS)
        of_objects = losses.cross_entropy(logits.flatten(1), floats(is_object))
        of_boxes = losses.smooth_l1(positives(offsets, chosen.places), wanted, 1 / 9)
        return {
            "objects": total(of_objects, weights) / divisor,
            "proposals": total(of_boxes, weights.flat[chosen.places] * chosen.weights) / divisor,
        }


class CascadeRcnn(FasterRcnn):
    """Each stage refines the boxes of the one before, to a stricter IoU (Cai et al., 2018)."""

    ious = (0.5, 0.6, 0.7)


def _box_weights(stage: int) -> Weights:
    """Later stages have less to correct."""
    return [(stage + 1) * weight for weight in (10, 10, 5, 5)]


def _box_losses(
    offsets: Tensor,
    logits: Tensor,
    regions: Tensor,
    truth: _Truth,
    least_iou: float,
    box_weights: Weights,
) -> Losses:
    overlaps = losses.iou(regions.unsqueeze(2), truth.boxes.unsqueeze(1)) * truth.is_plain
    best, objects = (own.squeeze(2) for own in overlaps.topk(1))
    is_positive = best >= least_iou
    classes = paddle.take_along_axis(truth.classes, objects, 1, False)
    targets = paddle.where(is_positive, classes, paddle.full_like(classes, logits.shape[2] - 1))
    low, high = regions.split(2, axis=2)
    corner, far_corner = truth.boxes.unsqueeze(1).split(2, axis=3)
    middles = ((low + high) * 0.5).unsqueeze(2)
    is_within = ((middles - corner).minimum(far_corner - middles).min(3) >= 0).astype("float32")
    is_ignored = (is_within * truth.is_ignored).max(2)
    is_object = is_positive.astype("float32")
    counts = is_object.maximum(1 - is_ignored) * ((high - low).min(2) > 0).astype("float32")
    wanted = encoded(rows_at(truth.boxes, objects), regions, box_weights)
    return {
        "classes": (losses.softmax_entropy(logits, targets) * counts).mean(),
        "boxes": (losses.smooth_l1(offsets, wanted, 1 / 9) * is_object).mean(),
    }


def _as_if_sampled(
    chosen: Assignment, is_positive: np.ndarray, count: int, most_positive: float
) -> np.ndarray:
    """Each anchor's chance to be in a balanced sample. As weights, they have none of its noise."""
    is_negative = ~is_positive & (chosen.counts > 0)
    positive, negative = (mask.sum(1, keepdims=True) for mask in (is_positive, is_negative))
    drawn_positive = np.minimum(positive, most_positive * count)
    drawn_negative = np.minimum(negative, count - drawn_positive)
    weights = is_positive * drawn_positive / positive.clip(1)
    return np.add(weights, is_negative * drawn_negative / negative.clip(1))
