"""What every family has in common."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import paddle
from paddle import Tensor, nn

from paddleline.tasks.detection.data.objects import Objects
from paddleline.tasks.detection.model.anchors import Anchors
from paddleline.tasks.detection.model.assigners import Assignment
from paddleline.tasks.detection.model.layers.heads import Stack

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
        offsets, logits, *maps = self.stack(images)
        return self.decoded(offsets, logits), maps

    def learn(self, images: Tensor, truths: Sequence[Objects]) -> Lesson:
        offsets, logits, *maps = (x.astype("float32") for x in self.stack(images))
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


def floats(values: np.ndarray) -> Tensor:
    return paddle.to_tensor(np.asarray(values, np.float32))


def positives(rows: Tensor, assignment: Assignment) -> Tensor:
    return rows.flatten(0, 1).index_select(paddle.to_tensor(assignment.places))


def total(losses: Tensor, weights: np.ndarray) -> Tensor:
    return (losses * floats(weights)).sum()
