"""Choosing regions of an image, and pooling their features.

Every shape here is fixed, so a two-stage detector exports for any batch, to any runtime.
"""

from collections.abc import Sequence

import numpy as np
import paddle
from paddle import Tensor, nn
from paddle.nn import functional

NMS_ROUNDS = 4
CELLS_ACROSS = 14  # a region is pooled from the coarsest map on which it spans this many


def best_places(boxes: Tensor, scores: Tensor, before: int, after: int, most_iou: float) -> Tensor:
    """Of the `before` surest boxes, the rows of the `after` surest that no surer one suppresses.

    It is Cluster-NMS (Zheng et al., 2020), each round of which comes nearer to greedy NMS.
    """
    scores, order = scores.topk(before, axis=1)
    x0, y0, x1, y1 = rows_at(boxes, order).split([1] * 4, axis=2)
    width = functional.relu(x1.minimum(_across(x1)) - x0.maximum(_across(x0)))
    shared = width * (y1.minimum(_across(y1)) - y0.maximum(_across(y0)))
    areas = (x1 - x0) * (y1 - y0)
    overlaps = shared * (1 + most_iou) > (areas + _across(areas)) * most_iou
    ranks = paddle.arange(before, dtype="float32")
    is_surer = (ranks.unsqueeze(0) - ranks.unsqueeze(1)).clip(0, 1)
    suppresses = overlaps.astype("float32") * is_surer
    is_kept = 1 - suppresses.max(axis=1)
    for _ in range(NMS_ROUNDS - 1):
        is_kept = 1 - (suppresses * is_kept.unsqueeze(2)).max(axis=1)
    return paddle.take_along_axis(order, (scores + is_kept).topk(after, axis=1)[1], 1, False)


def rows_at(values: Tensor, places: Tensor) -> Tensor:
    """Of each image."""
    return paddle.take_along_axis(
        values, places.unsqueeze(2).tile([1, 1, values.shape[2]]), 1, False
    )


class RegionPooling(nn.Layer):
    """RoIAlign (He et al., 2017), with one sample in each bin, from the level that suits a box."""

    def __init__(self, strides: Sequence[int], side: int) -> None:
        super().__init__()
        self._strides = strides
        self._side = side
        bins = (np.indices((side, side))[::-1].reshape(2, -1).T + 0.5) / side
        self.register_buffer("bins", paddle.to_tensor(bins, "float32"), persistable=False)

    def forward(self, boxes: Tensor, *maps: Tensor) -> Tensor:
        """The axes of the result are the image, the channel, the box and the bin."""
        rows, columns = maps[0].shape[2:]
        low, high = boxes.unsqueeze(2).split([2, 2], axis=3)
        width, height = (high - low).split([1, 1], axis=3)
        # The levels lie one below the other, each repeated to the same width, and are sampled once.
        strips = [paddle.concat([x] * (columns // x.shape[3]), axis=3) for x in maps]
        sheet = paddle.concat(strips, axis=2)
        shrinkage = 1 + 0 * width
        top = 0 * width
        for level in range(1, len(maps)):
            least = (CELLS_ACROSS * self._strides[level]) ** 2
            is_reached = (width * height >= least).astype("float32")
            shrinkage = shrinkage * (1 - 0.5 * is_reached)
            top = top + is_reached * maps[level - 1].shape[2]
        points = (low + self.bins * (high - low)) * shrinkage * (1 / self._strides[0])
        x, y = points.split([1, 1], axis=3)
        x = x.clip(0.5, columns).minimum(shrinkage * columns - 0.5)
        y = y.clip(0.5, rows).minimum(shrinkage * rows - 0.5) + top
        grid = paddle.concat([x * (2 / columns), y * (2 / sheet.shape[2])], axis=3) - 1
        return functional.grid_sample(sheet, grid, align_corners=False)


def _across(column: Tensor) -> Tensor:
    return column.transpose([0, 2, 1])
