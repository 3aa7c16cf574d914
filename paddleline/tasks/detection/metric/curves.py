"""Precision against recall, from the records of any list of images."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from paddleline.models.metric import Records
from paddleline.tasks.detection.metric.matching import FALSE, IGNORED, SIZES, TRUE

RECALLS = np.linspace(0, 1, 101)


class Ranking(NamedTuple):
    """One class's detections in all the images, the surest first."""

    scores: np.ndarray
    outcomes: np.ndarray  # a column for each IoU
    objects: int

    def precisions(self) -> np.ndarray:
        """At each of `RECALLS`, the best precision at that recall or more. A row for each IoU."""
        return np.array([self._precisions(outcomes) for outcomes in self.outcomes.T])

    def _precisions(self, outcomes: np.ndarray) -> np.ndarray:
        """Precision peaks only at hits, which are few of the detections."""
        answers = np.flatnonzero(outcomes[outcomes != IGNORED] == TRUE) + 1
        hits = np.arange(1, len(answers) + 1)
        precision = np.append(hits / answers, 0)  # 0 past the last recall
        envelope: np.ndarray = np.maximum.accumulate(precision[::-1])[::-1]
        return envelope[np.searchsorted(hits / self.objects, RECALLS)]

    def at_threshold(self, threshold: float) -> tuple[int, int]:
        """How many boxes are right at an IoU of 0.5, and how many are given."""
        outcomes = self.outcomes[self.scores >= threshold, 0]
        hits = int((outcomes == TRUE).sum())
        return hits, hits + int((outcomes == FALSE).sum())


def rankings(records: Records, size: str = "all", scored_only: bool = True) -> Iterator[Ranking]:
    """By class. COCO's score counts only an image's surest boxes of each."""
    place = list(SIZES).index(size)
    used = records["is_scored"] if scored_only else records["scores"] > 0
    scores, classes = records["scores"][used], records["classes"][used]
    order = np.lexsort((-scores, classes))
    scores, outcomes = scores[order], records["outcomes"][:, :, place][used][order]
    objects = records["objects"][:, place].sum(0).tolist()
    bounds = np.searchsorted(classes[order], np.arange(len(objects) + 1))
    for count, start, end in zip(objects, bounds, bounds[1:], strict=False):
        yield Ranking(scores[start:end], outcomes[start:end], count)


def average_precisions(records: Records, size: str = "all") -> np.ndarray:
    """A row for each class that has objects, and a column for each IoU."""
    return np.array([own.precisions().mean(1) for own in rankings(records, size) if own.objects])
