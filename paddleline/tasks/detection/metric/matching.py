"""Which detections of an image are right, by COCO's rules."""

from typing import NamedTuple

import numpy as np

from paddleline.tasks.detection.data.objects import Detections, Objects
from paddleline.vision.images.boxes import Kind, areas, intersections, iou

IOUS = np.linspace(0.5, 0.95, 10)
SIZES = {"all": (0, 1e10), "small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, 1e10)}
FALSE, TRUE, IGNORED = range(3)
UNMATCHED = -1

_LEAST_AREAS, _MOST_AREAS = np.array(list(SIZES.values())).T[..., None]


class Matching(NamedTuple):
    """The axes are the detection, the size and the IoU."""

    outcomes: np.ndarray
    partners: np.ndarray  # the object that each is matched with


def counts_at_sizes(truth: Objects) -> np.ndarray:
    """Whether each object must be found: a row for each of `SIZES`."""
    return np.logical_and(_within_sizes(truth.boxes), truth.is_plain)


def match(found: Detections, truth: Objects) -> Matching:
    """From the surest down, each takes the free object of its class that it overlaps most."""
    overlaps = overlaps_with(found, truth) * (found.classes[:, None] == truth.classes)
    counts = counts_at_sizes(truth)
    is_stray = np.where(_within_sizes(found.boxes).T, FALSE, IGNORED).astype(np.int8)
    outcomes = is_stray[..., None].repeat(len(IOUS), axis=2)
    partners = np.full(outcomes.shape, UNMATCHED)
    is_free = np.ones((len(SIZES), len(IOUS), len(truth.classes)), bool)
    for index in np.flatnonzero(overlaps.max(1, initial=0) >= IOUS[0]):
        is_open = is_free & (overlaps[index] >= IOUS[:, None])
        merit = is_open * (overlaps[index] + counts[:, None])  # an ignored one is the last resort
        sizes, levels = np.nonzero(is_open.any(2))
        best = merit.shape[2] - 1 - merit[sizes, levels, ::-1].argmax(1)  # a tie goes to the later
        outcomes[index, sizes, levels] = np.where(counts[sizes, best], TRUE, IGNORED)
        partners[index, sizes, levels] = best
        is_free[sizes, levels, best] = ~truth.is_plain[best]
    return Matching(outcomes, partners)


def overlaps_with(found: Detections, truth: Objects) -> np.ndarray:
    """IoU, a row for each detection. With a crowd, the share of the detection that lies in it."""
    boxes = found.boxes[:, None]
    within = intersections(boxes, truth.boxes) / areas(boxes)
    return np.where(truth.kinds == Kind.CROWD, within, iou(boxes, truth.boxes))


def _within_sizes(boxes: np.ndarray) -> np.ndarray:
    return np.logical_and(areas(boxes) >= _LEAST_AREAS, areas(boxes) <= _MOST_AREAS)
