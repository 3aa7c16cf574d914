"""PicoDet as PaddleDetection publishes it, so that its COCO weights fit."""

from collections.abc import Sequence

import paddle
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.tasks.detection.data.objects import Objects
from paddleline.tasks.detection.model.families.anchor_free import PicoDet
from paddleline.tasks.detection.model.families.base import RARE, Losses
from paddleline.tasks.detection.model.layers.pp_picodet import AlignedHead, LcPan


class PpPicoDet(PicoDet):
    """A score is the geometric mean of the class's and of one that all classes share."""

    def neck_and_head(
        self, inputs: Sequence[int], classes: int, width: int, depth: int, start: Sequence[float]
    ) -> tuple[nn.Layer, nn.Layer]:
        return LcPan(inputs, width), AlignedHead(
            width, len(self.strides), depth, start, [RARE] * classes
        )

    def scores(self, logits: Tensor) -> Tensor:
        of_classes, alignment = functional.sigmoid(logits).split([logits.shape[2] - 1, 1], axis=2)
        return (of_classes * alignment + 1e-9).sqrt()

    def losses(
        self,
        offsets: Tensor,
        logits: Tensor,
        boxes: Tensor,
        scores: Tensor,
        truths: Sequence[Objects],
    ) -> Losses:
        return super().losses(offsets, paddle.logit(scores, 1e-6), boxes, scores, truths)
