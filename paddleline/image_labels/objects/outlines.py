"""The shapes of objects. A pixel belongs to a polygon if its centre lies inside.

They hold what the file does, unchecked, as a detector never looks at them. So painting one may
raise ValueError or TypeError.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from paddleline.vision.images.patches import expanded

_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 64, endpoint=False))


class Polygons(NamedTuple):
    rings: Sequence[Any]  # each has its points in pairs, or as x, y, x, y

    def paint(self, canvas: np.ndarray, value: int, scale: Sequence[float]) -> None:
        """`scale` turns x and y into the canvas's pixels."""
        for ring in self.rings:
            points = np.array(ring, float).reshape(-1, 2) * scale
            if not np.isfinite(points).all():
                raise ValueError("a point is not a number")
            if len(points) > 2:
                _fill(canvas, points, value)


class Runs(NamedTuple):
    """Lengths of runs outside and inside the object, in turn, that fill a rectangle."""

    counts: Sequence[Any] | str  # text is COCO's compressed form
    shape: Sequence[int]
    by_column: bool
    corner: tuple[int, int] = (0, 0)  # top, left

    def paint(self, canvas: np.ndarray, value: int, scale: Sequence[float]) -> None:
        counts = expanded(self.counts) if isinstance(self.counts, str) else self.counts
        lengths = np.array(list(map(int, counts)), object)
        (height, width), (top, left) = map(int, self.shape), self.corner
        place = canvas[top : top + height, left : left + width]
        if place.shape != (height, width) or lengths.sum() != place.size:
            raise ValueError("a run-length mask does not fit its image")
        inside = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths.astype(int))
        place[inside.reshape(place.shape, order="F" if self.by_column else "C")] = value


Outline = Polygons | Runs


def is_more_than_a_box(outline: Outline | None) -> bool:
    """Exports of boxes often give their four corners as a polygon, and the first again."""
    if isinstance(outline, Polygons):
        points = (np.size(np.array(ring, object)) / 2 for ring in outline.rings)
        return sum(points) > 5
    return outline is not None


def rectangle(corners: Sequence[float], degrees: float = 0) -> Polygons:
    """Turned clockwise about its centre."""
    return _around(corners, np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]), degrees)


def ellipse(corners: Sequence[float], degrees: float = 0) -> Polygons:
    return _around(corners, _CIRCLE, degrees)


def _around(corners: Sequence[float], unit: np.ndarray, degrees: float) -> Polygons:
    x0, y0, x1, y1 = corners
    offsets = (unit.real * (x1 - x0) + 1j * unit.imag * (y1 - y0)) / 2
    points = complex(x0 + x1, y0 + y1) / 2 + offsets * np.exp(1j * np.radians(degrees))
    return Polygons([np.column_stack([points.real, points.imag]).tolist()])


def _fill(canvas: np.ndarray, points: np.ndarray, value: int) -> None:
    """Along each row of pixels, every edge that crosses it switches between outside and inside."""
    height, width = canvas.shape
    first = np.ceil(points - 0.5).clip(0, (width, height)).astype(int)  # the pixel after each point
    (left, top), (right, bottom) = first.min(0), first.max(0)
    switches = np.zeros((bottom - top, right - left + 1), bool)
    for end in range(len(points)):
        (x0, y0), (x1, y1) = points[end - 1], points[end]
        rows = np.arange(*sorted((first[end - 1, 1], first[end, 1])))
        if len(rows):
            crossings = x0 + (rows + 0.5 - y0) * (x1 - x0) / (y1 - y0)
            columns = np.ceil(crossings - 0.5).clip(left, right).astype(int)
            switches[rows - top, columns - left] ^= True
    canvas[top:bottom, left:right][np.logical_xor.accumulate(switches, axis=1)[:, :-1]] = value
