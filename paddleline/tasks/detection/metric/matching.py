"""Which detections of an image are right, by COCO's rules."""

from typing import NamedTuple, Self

import numpy as np

from paddleline.tasks.detection.data.objects import Detections, Objects
from paddleline.vision.images.boxes import Kind, areas, intersections

IOUS = np.linspace(0.5, 0.95, 10)
SIZES = {"all": (0, 1e10), "small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, 1e10)}
FALSE, TRUE, IGNORED = range(3)
UNMATCHED = -1

_LEAST_AREAS, _MOST_AREAS = np.array(list(SIZES.values())).T[..., None]


class Matching(NamedTuple):
    """The axes are the detection, the size and the IoU."""

    outcomes: np.ndarray
    partners: np.ndarray  # the object that each is matched with


class Comparison(NamedTuple):
    """An image's detections and its objects, measured by their boxes or by their masks."""

    found: Detections
    truth: Objects
    shared: np.ndarray  # the area that each detection has in common with each object
    found_areas: np.ndarray
    truth_areas: np.ndarray
    stated_areas: np.ndarray | float = 0  # by which COCO's files give objects their sizes, if not 0

    @classmethod
    def of_boxes(cls, found: Detections, truth: Objects) -> Self:
        shared = intersections(found.boxes[:, None], truth.boxes)
        return cls(found, truth, shared, areas(found.boxes), areas(truth.boxes))

    def overlaps(self) -> np.ndarray:
        """IoU. With a crowd, the share of the detection that lies in it."""
        rest = (self.truth_areas - self.shared) * (self.truth.kinds != Kind.CROWD)
        return np.divide(self.shared, np.maximum(self.found_areas[:, None] + rest, 1e-12))

    def counts_at_sizes(self) -> np.ndarray:
        """Whether each object must be found: a row for each of `SIZES`."""
        sizes = np.where(self.stated_areas, self.stated_areas, self.truth_areas)
        return np.logical_and(_within_sizes(sizes), self.truth.is_plain)


def match(pair: Comparison) -> Matching:
    """From the surest down, each takes the free object of its class that it overlaps most."""
    found, truth = pair.found, pair.truth
    overlaps = pair.overlaps() * (found.classes[:, None] == truth.classes)
    counts = pair.counts_at_sizes()
    is_stray = np.where(_within_sizes(pair.found_areas).T, FALSE, IGNORED).astype(np.int8)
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


def _within_sizes(own_areas: np.ndarray) -> np.ndarray:
    return np.logical_and(own_areas >= _LEAST_AREAS, own_areas <= _MOST_AREAS)
