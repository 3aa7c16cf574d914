"""Why each object was not found, and why each wrong box is wrong (after Bolya et al., 2020).

At an IoU of 0.5, every object that was not found has exactly one error, and so has every wrong box.
So the counts agree with recall and with precision.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from paddleline.tasks.detection.metric.matching import FALSE, IOUS, TRUE, Comparison, match

KINDS = {
    "missed": "The object was not found, and no spare answer fits it or is a loose box around it.",
    "wrong class": "The object was not found: the box that fits it has another class.",
    "badly placed": "The object was not found: the box of its class overlaps it too little.",
    "duplicate": "A further box on an object, which another answer accounts for.",
    "background": "The box fits no labelled object.",
}
NEAR = 0.1  # IoU


class Placed(NamedTuple):
    box: np.ndarray
    class_id: int


class Error(NamedTuple):
    kind: str
    row: int  # the image's
    answer: Placed | None
    label: Placed | None
    score: float = 0  # the answer's

    @property
    def subject(self) -> Placed:
        """The labelled object, or else the model's own box."""
        placed = self.label or self.answer
        assert placed
        return placed


def errors_in(pair: Comparison, row: int) -> Iterator[Error]:
    found, truth = pair.found, pair.truth
    outcomes, partners = (own[:, 0, 0] for own in match(pair))
    overlaps = pair.overlaps() * truth.is_plain
    is_open = truth.is_plain
    is_open[partners[outcomes == TRUE]] = False
    for index in np.flatnonzero(outcomes == FALSE):
        kind, nearest = _kind(overlaps[index], truth.classes == found.classes[index], is_open)
        label = None
        if nearest is not None:
            is_open[nearest] = False
            label = Placed(truth.boxes[nearest], int(truth.classes[nearest]))
        answer = Placed(found.boxes[index], int(found.classes[index]))
        yield Error(kind, row, answer, label, float(found.scores[index]))
    for index in np.flatnonzero(is_open):
        yield Error("missed", row, None, Placed(truth.boxes[index], int(truth.classes[index])))


def _kind(
    overlaps: np.ndarray, is_its_class: np.ndarray, is_open: np.ndarray
) -> tuple[str, int | None]:
    own, others = overlaps * is_its_class, overlaps * ~is_its_class
    for kind, among, least in (
        ("wrong class", others * is_open, IOUS[0]),
        ("duplicate", overlaps * ~is_open, IOUS[0]),
        ("badly placed", own * is_open, NEAR),
        ("duplicate", own, NEAR),
    ):
        if among.max(initial=0) >= least:
            return kind, int(among.argmax())
    return "background", None
