"""What every family has in common."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from paddle import Tensor, nn

from paddleline.models.device_tensors import floats, in_float32, upload
from paddleline.tasks.detection.data.objects import Objects
from paddleline.tasks.detection.model.anchors import Anchors
from paddleline.tasks.detection.model.layers.heads import Stack
from paddleline.training.batch_parts import batch_part

RARE = math.log(0.01 / 0.99)  # the logit to start from, as nearly all anchors are background

Losses = dict[str, Tensor]


class Lesson(NamedTuple):
    losses: Losses
    outputs: list[Tensor] | None  # those of `forward`, if training computes them too
    maps: list[Tensor]  # those that the stack keeps


class Network(nn.Layer):
    """From normalized images to candidates: their boxes, and a score for each class."""

    has_background = False  # whether its logits end with one for no object
    has_proposals = False  # if so, two models' candidates do not pair up row by row

    def __init__(self, stack: Stack, anchors: Anchors) -> None:
        super().__init__()
        self.stack = stack
        self.anchors = anchors

    def forward(self, images: Tensor) -> list[Tensor]:
        return self.candidates(images)[0]

    def candidates(self, images: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        """The outputs, and the maps that the stack keeps."""
        offsets, logits, *maps = in_float32(self.stack(images))
        return self.decoded(offsets, logits), maps

    def learn(self, images: Tensor, truths: Sequence[Objects]) -> Lesson:
        offsets, logits, *maps = in_float32(self.stack(images))
        boxes, scores = self.decoded(offsets, logits)
        return Lesson(self.losses(offsets, logits, boxes, scores, truths), [boxes, scores], maps)

    def decoded(self, offsets: Tensor, logits: Tensor) -> list[Tensor]:
        raise NotImplementedError

    def losses(
        self,
        offsets: Tensor,
        logits: Tensor,
        boxes: Tensor,
        scores: Tensor,
        truths: Sequence[Objects],
    ) -> Losses:
        raise NotImplementedError

    def constant(self, name: str, values: np.ndarray) -> None:
        """It follows from the input's size, so it is not stored with the weights."""
        self.register_buffer(name, floats(values), persistable=False)


def positives(rows: Tensor, places: np.ndarray | Tensor) -> Tensor:
    """`places` number the anchors through the batch."""
    return rows.flatten(0, 1).gather(upload(places) if isinstance(places, np.ndarray) else places)


def total(losses: Tensor, weights: np.ndarray) -> Tensor:
    return (losses * floats(weights)).sum()


def mass(quality: Tensor, images: int) -> Tensor:
    """What losses are divided by. Its floor keeps a batch of background from looming large."""
    part = batch_part()
    return part.divisor(quality.sum(), least=images / part.share)
