"""A detector, and a mask head that reads its maps within the surest boxes (He et al., 2017)."""

from collections.abc import Callable, Sequence

import numpy as np
import paddle
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.data.tensors import Tensors
from paddleline.models.device_tensors import floats, in_float32, upload
from paddleline.tasks.detection.data.objects import Objects
from paddleline.tasks.detection.model import losses
from paddleline.tasks.detection.model.families.anchor_free import Light
from paddleline.tasks.detection.model.families.base import Lesson, Network
from paddleline.tasks.detection.model.families.two_stage import CascadeRcnn, FasterRcnn
from paddleline.tasks.detection.model.regions import RegionPooling, best_places, rows_at
from paddleline.tasks.instances.data.stencils import TARGET_SIDE
from paddleline.training.batch_parts import batch_part
from paddleline.vision.backbones.families.blocks import conv_bn
from paddleline.vision.backbones.families.necks import Unit, dense, separable
from paddleline.vision.backbones.feature_maps import Backbone
from paddleline.vision.images.boxes import areas
from paddleline.vision.images.params import Shape

STRIDES = (8, 16, 32)
POOLED_SIDE = 14
SIDE = 2 * POOLED_SIDE  # of a stencil
CANDIDATES_PER_MASK = 10
MOST_CANDIDATES = 3000  # their IoUs are all computed
MOST_IOU = 0.7  # between boxes of any classes that get a mask


class MaskHead(nn.Layer):
    """One stencil for all classes, as logits."""

    traceable = True

    def __init__(self, inputs: int, width: int, depth: int, unit: Unit) -> None:
        super().__init__()
        self.coarse = nn.Sequential(
            conv_bn(inputs, width, 1), *(unit(width, width) for _ in range(depth))
        )
        self.fine = separable(width, width // 2, kernel=3)
        self.pixels = nn.Conv2D(width // 2, 1, 1, weight_attr=nn.initializer.Normal(std=0.01))

    def forward(self, pooled: Tensor) -> Tensor:
        return self.pixels(self.fine(functional.interpolate(self.coarse(pooled), [SIDE, SIDE])))


class Masked(nn.Layer):
    """Its candidates are few, as each costs a mask. `most` is set by the model's `max_boxes`."""

    has_proposals = True

    def __init__(self, detector: Network, shape: Shape, width: int, depth: int, unit: Unit) -> None:
        super().__init__()
        detector.stack.keep = len(STRIDES)
        self.detector = detector
        self.has_background = detector.has_background
        self.pooling = RegionPooling(STRIDES, POOLED_SIDE)
        self.mask_head = MaskHead(detector.stack.neck.widths[0], width, depth, unit)
        self.most = 100
        self.register_buffer("limits", floats(np.tile(shape[::-1], 2)), persistable=False)

    def forward(self, images: Tensor) -> list[Tensor]:
        (boxes, scores), maps = self.detector.candidates(images)
        boxes = functional.relu(boxes).minimum(self.limits)
        before = min(
            CANDIDATES_PER_MASK * self.most, max(MOST_CANDIDATES, self.most), boxes.shape[1]
        )
        places = best_places(boxes, scores.max(axis=2), before, min(self.most, before), MOST_IOU)
        boxes = rows_at(boxes, places)
        return [boxes, rows_at(scores, places), functional.sigmoid(self._logits(boxes, maps))]

    def learn(self, images: Tensor, truths: Sequence[Objects], targets: Tensors) -> Lesson:
        terms, _, maps = self.detector.learn(images, truths)
        regions = targets["regions"]
        logits = self._logits(floats(regions), maps)
        wanted = functional.avg_pool2d(upload(targets["stencils"]), TARGET_SIDE // SIDE)
        by_region = losses.cross_entropy(logits, wanted).mean([2, 3])
        counts = floats(areas(regions) > 0)
        of_masks = 2 * (by_region * counts).sum() / batch_part().divisor(counts.sum())
        return Lesson(terms | {"masks": of_masks}, None, maps)

    def _logits(self, boxes: Tensor, maps: list[Tensor]) -> Tensor:
        pooled = self.pooling(boxes, *maps).transpose([0, 2, 1, 3])
        logits = self.mask_head(pooled.reshape([-1, maps[0].shape[1], POOLED_SIDE, POOLED_SIDE]))
        return paddle.reshape(*in_float32([logits]), [-1, boxes.shape[1], SIDE, SIDE])


def light(
    classes: int, backbone: Backbone, shape: Shape, width: int = 96, mask_width: int = 64
) -> Masked:
    return Masked(Light(classes, backbone, shape, width), shape, mask_width, 3, separable)


def _on(family: type[FasterRcnn]) -> Callable[..., Masked]:
    def masked(
        classes: int,
        backbone: Backbone,
        shape: Shape,
        width: int = 64,
        hidden: int = 512,
        proposals: int = 100,
        mask_width: int = 64,
    ) -> Masked:
        detector = family(classes, backbone, shape, width, hidden, proposals)
        return Masked(detector, shape, mask_width, 4, dense)

    return masked


mask_rcnn = _on(FasterRcnn)
cascade_rcnn = _on(CascadeRcnn)
