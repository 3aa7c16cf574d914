"""Finds small objects in a large image, slice by slice (after Akyon et al., 2022)."""

import math
from itertools import product

import numpy as np

from paddleline.deploy.part import Answer
from paddleline.vision.images.boxes import areas, intersections, iou, sides
from paddleline.vision.images.params import Shape

OVERLAP = 0.2  # of a slice's side, at least
SAME_OBJECT = 0.5  # IoU, or the share of a cut-off box that lies in another
AT_THE_EDGE = 0.01  # of a slice's side

Window = tuple[int, int, int, int]  # as a box


def windows(shape: Shape, side: int) -> list[Window]:
    """The whole image comes first, for the objects that no slice holds."""
    height, width = shape
    corners = product(_starts(height, side), _starts(width, side))
    slices = [(x, y, min(x + side, width), min(y + side, height)) for y, x in corners]
    return list(dict.fromkeys([(0, 0, width, height), *slices]))


def merged(parts: list[list[Answer]], places: list[Window]) -> list[Answer]:
    """From each window's objects, in the image's pixels. A cut-off one yields to a whole one."""
    found = [own for part in parts for own in part]
    boxes = np.reshape([own["box"] for own in found], (-1, 4))
    names = np.array([own["name"] for own in found])
    source = np.arange(len(parts)).repeat(list(map(len, parts)))
    window = np.array(places)[source]
    touches = np.abs(boxes - window) <= AT_THE_EDGE * sides(window).max(1, keepdims=True, initial=0)
    is_cut = (touches & (window != places[0])).any(1)

    kept = []
    left = np.lexsort(([-own["score"] for own in found], is_cut))
    while len(left):
        best, left = left[0], left[1:]
        kept.append(found[best])
        within = intersections(boxes[left], boxes[best]) / areas(boxes[left])
        overlap = np.where(is_cut[left], within, iou(boxes[left], boxes[best]))
        are_rivals = (names[left] == names[best]) & (source[left] != source[best])
        left = left[~(are_rivals & (overlap >= SAME_OBJECT))]
    return sorted(kept, key=lambda own: -own["score"])


def _starts(length: int, side: int) -> list[int]:
    steps = math.ceil((length - side) / (side * (1 - OVERLAP)))
    return (
        [round(step * (length - side) / steps) for step in range(steps + 1)] if steps > 0 else [0]
    )
