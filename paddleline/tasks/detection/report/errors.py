"""Why each wrong box is wrong, at an IoU of 0.5 (after Bolya et al., 2020)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from paddleline.tasks.detection.metric.matching import FALSE, IOUS, TRUE, Comparison, match

KINDS = {
    "missed": "No box lies near the object.",
    "wrong class": "The box fits an object of another class.",
    "badly placed": "The box has the object's class, but overlaps it too little.",
    "duplicate": "A surer box already has the object.",
    "background": "No object of the box's class is labelled here.",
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


def errors_in(pair: Comparison, row: int) -> Iterator[Error]:
    """An object that a wrong box was meant for does not count as missed as well."""
    found, truth = pair.found, pair.truth
    outcomes, partners = (own[:, 0, 0] for own in match(pair))
    overlaps = pair.overlaps() * truth.is_plain
    is_explained = ~truth.is_plain
    is_explained[partners[outcomes == TRUE]] = True
    for index in np.flatnonzero(outcomes == FALSE):
        kind, nearest = _kind(overlaps[index], truth.classes == found.classes[index])
        label = None
        if nearest is not None:
            is_explained[nearest] = True
            label = Placed(truth.boxes[nearest], int(truth.classes[nearest]))
        answer = Placed(found.boxes[index], int(found.classes[index]))
        yield Error(kind, row, answer, label, float(found.scores[index]))
    for index in np.flatnonzero(~is_explained):
        yield Error("missed", row, None, Placed(truth.boxes[index], int(truth.classes[index])))


def _kind(overlaps: np.ndarray, is_its_class: np.ndarray) -> tuple[str, int | None]:
    own, others = overlaps * is_its_class, overlaps * ~is_its_class
    for kind, among, least in (
        ("duplicate", own, IOUS[0]),
        ("wrong class", others, IOUS[0]),
        ("badly placed", own, NEAR),
    ):
        if among.max(initial=0) >= least:
            return kind, int(among.argmax())
    return "background", None
