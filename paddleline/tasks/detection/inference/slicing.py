"""Finds small objects in a large image, slice by slice (after Akyon et al., 2022)."""

import math
from itertools import product

import numpy as np

from paddleline.tasks.detection.data.objects import DECIMALS, Detections
from paddleline.vision.images.boxes import areas, intersections, iou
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


def merged(parts: list[Detections], places: list[Window]) -> Detections:
    """Each part is in its window's pixels. A box that a slice cut off yields to a whole one."""
    image = np.array(places[0])
    shifted = []
    cut = []
    for part, window in zip(parts, np.array(places), strict=True):
        boxes = (part.boxes + np.tile(window[:2], 2)).round(DECIMALS)
        touches = np.abs(boxes - window) <= AT_THE_EDGE * (window[2:] - window[:2]).max()
        cut.append((touches & (window != image)).any(1))
        shifted.append(part._replace(boxes=boxes))
    found = Detections(*map(np.concatenate, zip(*shifted, strict=True)))
    is_cut = np.concatenate(cut)
    source = np.arange(len(parts)).repeat([len(part.scores) for part in parts])

    kept = []
    left = np.lexsort((-found.scores, is_cut))
    while len(left):
        best, left = left[0], left[1:]
        kept.append(best)
        others = found.boxes[left]
        within = intersections(others, found.boxes[best]) / areas(others)
        overlap = np.where(is_cut[left], within, iou(others, found.boxes[best]))
        are_rivals = (found.classes[left] == found.classes[best]) & (source[left] != source[best])
        left = left[~(are_rivals & (overlap >= SAME_OBJECT))]
    survivors = found.where(np.array(kept, int))
    return survivors.where(np.argsort(-survivors.scores, kind="stable"))


def _starts(length: int, side: int) -> list[int]:
    steps = math.ceil((length - side) / (side * (1 - OVERLAP)))
    return (
        [round(step * (length - side) / steps) for step in range(steps + 1)] if steps > 0 else [0]
    )
