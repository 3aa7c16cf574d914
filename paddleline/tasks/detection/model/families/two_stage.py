"""Faster R-CNN (Ren et al., 2015) on a feature pyramid, and Cascade R-CNN."""

from collections.abc import Sequence

import numpy as np
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.tasks.detection.data.objects import Objects
from paddleline.tasks.detection.model import losses
from paddleline.tasks.detection.model.anchors import Weights, decoded, encoded, on_grids, shaped
from paddleline.tasks.detection.model.assigners import Assignment, assign, by_overlap
from paddleline.tasks.detection.model.families.base import (
    RARE,
    Lesson,
    Losses,
    Network,
    floats,
    positives,
    total,
)
from paddleline.tasks.detection.model.layers.heads import Head, Predictions, Stack, Tower
from paddleline.tasks.detection.model.regions import RegionPooling, best_places, rows_at
from paddleline.vision.backbones.families.necks import FeaturePyramid, dense
from paddleline.vision.backbones.feature_maps import Backbone
from paddleline.vision.images.boxes import centres, sides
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
        offsets, logits, *maps = self.stack(images)
        regions = self._propose(offsets, logits)
        chances = []
        for stage, head in enumerate(self.box_heads):
            offsets, logits = head(self.pooling(regions, *maps))
            regions = self._inside(decoded(offsets, regions, _box_weights(stage)))
            chances.append(functional.softmax(logits))
        mean = sum(chances[1:], chances[0]) * (1 / len(chances))
        scores, _ = mean.split([mean.shape[2] - 1, 1], axis=2)
        return [regions, scores], maps

    def learn(self, images: Tensor, truths: Sequence[Objects]) -> Lesson:
        offsets, logits, *maps = (x.astype("float32") for x in self.stack(images))
        terms = self._proposal_losses(offsets, logits, truths)
        proposed = self._propose(offsets.detach(), logits.detach())
        for stage, (head, least_iou) in enumerate(zip(self.box_heads, self.ious, strict=True)):
            regions = _with_truth(proposed.numpy(), truths)
            pooled = self.pooling(floats(regions), *maps)
            offsets, logits = (x.astype("float32") for x in head(pooled))
            own = _box_losses(offsets, logits, regions, truths, least_iou, _box_weights(stage))
            terms |= {name: terms.get(name, 0) + 0.5**stage * loss for name, loss in own.items()}
            refined = decoded(offsets.detach(), floats(regions), _box_weights(stage))
            proposed = self._inside(refined)
        return Lesson(terms, None, maps)

    def _propose(self, offsets: Tensor, logits: Tensor) -> Tensor:
        boxes = self._inside(decoded(offsets, self.references, PROPOSAL_WEIGHTS))
        scores = functional.sigmoid(logits).flatten(1)
        return rows_at(boxes, best_places(boxes, scores, self._before_nms, self._proposals, 0.7))

    def _inside(self, boxes: Tensor) -> Tensor:
        return functional.relu(boxes).minimum(self.limits)

    def _proposal_losses(
        self, offsets: Tensor, logits: Tensor, truths: Sequence[Objects]
    ) -> Losses:
        references = self.anchors.boxes
        chosen = assign(
            truths, self.anchors.points, lambda _, own: by_overlap(own, references, 0.3, 0.7, True)
        )
        is_object = chosen.class_targets(-1) >= 0
        weights = _as_if_sampled(chosen, is_object, SAMPLED_ANCHORS, most_positive=0.5)
        wanted = encoded(chosen.boxes, references[chosen.anchors], PROPOSAL_WEIGHTS)
        of_boxes = losses.smooth_l1(positives(offsets, chosen), floats(wanted), 1 / 9)
        return {
            "objects": total(losses.cross_entropy(logits.flatten(1), floats(is_object)), weights),
            "proposals": total(of_boxes, weights.flat[chosen.places]),
        }


class CascadeRcnn(FasterRcnn):
    """Each stage refines the boxes of the one before, to a stricter IoU (Cai et al., 2018)."""

    ious = (0.5, 0.6, 0.7)


def _box_weights(stage: int) -> Weights:
    """Later stages have less to correct."""
    return [(stage + 1) * weight for weight in (10, 10, 5, 5)]


def _with_truth(regions: np.ndarray, truths: Sequence[Objects]) -> np.ndarray:
    """The objects replace the last proposals, as the first ones find nothing to learn from."""
    for own, truth in zip(regions, truths, strict=True):
        boxes = truth.boxes[truth.is_plain][: len(own) // 2]
        own[len(own) - len(boxes) :] = boxes
    return regions


def _box_losses(
    offsets: Tensor,
    logits: Tensor,
    regions: np.ndarray,
    truths: Sequence[Objects],
    least_iou: float,
    box_weights: Weights,
) -> Losses:
    chosen = assign(
        truths,
        centres(regions),
        lambda row, own: by_overlap(own, regions[row], least_iou, least_iou, False),
    )
    weights = chosen.counts * (sides(regions).min(2) > 0) / chosen.counts.size
    wanted = encoded(chosen.boxes, regions.reshape(-1, 4)[chosen.places], box_weights)
    of_classes = losses.softmax_entropy(logits, chosen.class_targets(logits.shape[2] - 1))
    of_boxes = losses.smooth_l1(positives(offsets, chosen), floats(wanted), 1 / 9)
    return {"classes": total(of_classes, weights), "boxes": of_boxes.sum() / chosen.counts.size}


def _as_if_sampled(
    chosen: Assignment, is_positive: np.ndarray, count: int, most_positive: float
) -> np.ndarray:
    """Weights that give the mean of a loss over all balanced samples, with none of their noise."""
    is_negative = ~is_positive & (chosen.counts > 0)
    positive, negative = (mask.sum(1, keepdims=True) for mask in (is_positive, is_negative))
    drawn_positive = np.minimum(positive, most_positive * count)
    drawn_negative = np.minimum(negative, count - drawn_positive)
    weights = is_positive * drawn_positive / positive.clip(1)
    weights += is_negative * drawn_negative / negative.clip(1)
    return np.divide(weights, max(weights.sum(), 1))
