"""The geometry of boxes. A box is [x0, y0, x1, y1], from the outer corner of the first pixel."""

from enum import IntEnum

import numpy as np

VISIBLE_SIDE = 4  # pixels of a model's input; half of its finest cell


class Kind(IntEnum):
    """Only a plain object must be found. Finding one of the others is no mistake."""

    PLAIN = 0
    CROWD = 1  # COCO's: a region of many objects
    DIFFICULT = 2  # Pascal VOC's


def sides(boxes: np.ndarray) -> np.ndarray:
    """Width and height."""
    return np.subtract(boxes[..., 2:], boxes[..., :2])


def centres(boxes: np.ndarray) -> np.ndarray:
    return np.add(boxes[..., :2], boxes[..., 2:]) / 2


def areas(boxes: np.ndarray) -> np.ndarray:
    return np.multiply(boxes[..., 2] - boxes[..., 0], boxes[..., 3] - boxes[..., 1])


def around(points: np.ndarray, extents: np.ndarray) -> np.ndarray:
    """From centres, widths and heights."""
    return np.concatenate([points - extents / 2, points + extents / 2], axis=-1)


def moved(boxes: np.ndarray, scale: np.ndarray, offset: np.ndarray | float = 0) -> np.ndarray:
    """`scale` and `offset` are for x and y."""
    corners = boxes.reshape(*boxes.shape[:-1], 2, 2) * scale + offset
    return corners.reshape(boxes.shape)


def clipped(boxes: np.ndarray, width: float, height: float) -> np.ndarray:
    return np.clip(boxes, 0, [width, height] * 2)


def intersections(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Like the others here, it broadcasts: `a[:, None]` gives every pair."""
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.multiply(width.clip(0), height.clip(0))


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    shared = intersections(a, b)
    return np.divide(shared, np.maximum(areas(a) + areas(b) - shared, 1e-12))


def contain(boxes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A row for each box, and a column for each point."""
    x0, y0, x1, y1 = boxes.T[..., None]
    x, y = points.T
    return np.logical_and((x0 <= x) & (x <= x1), (y0 <= y) & (y <= y1))
