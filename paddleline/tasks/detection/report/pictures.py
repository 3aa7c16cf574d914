"""Errors and answers, drawn for the page."""

import math
from typing import Any

import numpy as np

from paddleline.measure.evaluation import Scored
from paddleline.tasks.detection.data.objects import Detections
from paddleline.tasks.detection.metric.matching import Comparison
from paddleline.tasks.detection.report.errors import NEAR, Error
from paddleline.vision.drawing import Mark, class_colour, marked
from paddleline.vision.images.boxes import around, centres, clipped, iou, sides
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.pictures import pixels_of, thumbnail

LABEL_COLOUR = (60, 230, 110)
ANSWER_COLOUR = (255, 90, 80)
OTHER_LABELS_COLOUR = (255, 255, 255)
OTHER_ANSWERS_COLOUR = (70, 160, 255)
CROP_SIDE = 260
WHOLE_SIDE = 400
CONTEXT = 2.2  # times the boxes' own extent
LEAST_CONTEXT = 0.15  # of the image's long side


def error_card(error: Error, pair: Comparison, scored: Scored) -> dict[str, Any]:
    """A close view, with all the boxes that reach into it."""
    pixels = pixels_of(scored.samples.file(error.row), scored.info.preprocessing)
    height, width = pixels.shape[:2]
    sides_shown = (("Label", error.label, LABEL_COLOUR), ("Answer", error.answer, ANSWER_COLOUR))
    shown = [(title, own, colour) for title, own, colour in sides_shown if own]
    boxes = np.array([own.box for _, own, _ in shown])
    both = np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)])
    side = max(CONTEXT * sides(both).max(), LEAST_CONTEXT * max(height, width), 2)
    window = clipped(around(centres(both), np.full(2, side)), width, height)
    left, top = map(math.floor, window[:2])
    right, bottom = map(math.ceil, window[2:])
    corner = [left, top] * 2
    others = (pair.truth.boxes, OTHER_LABELS_COLOUR), (pair.found.boxes, OTHER_ANSWERS_COLOUR)
    marks = [Mark(box - corner, "", colour, True) for own, colour in others for box in own]
    marks += [Mark(own.box - corner, "", colour) for _, own, colour in shown]
    names = scored.info.classes
    facts = {title: names[own.class_id] for title, own, _ in shown}
    overlaps = iou(pair.found.boxes, error.subject.box)
    if error.answer:
        facts["Score"] = f"{error.score:.0%}"
    if error.answer and error.label:
        facts["Box IoU"] = f"{iou(error.answer.box, error.label.box):.2f}"
    elif error.label and overlaps.max(initial=0) >= NEAR:
        nearest = names[pair.found.classes[overlaps.argmax()]]
        facts["Nearest"] = f"{nearest}, at a box IoU of {overlaps.max():.2f}"
    return {
        "file": scored.files[error.row],
        "pictures": [
            thumbnail(marked(pixels[top:bottom, left:right], marks, CROP_SIDE), CROP_SIDE)
        ],
        "facts": facts,
    }


def answered(pixels: Pixels, found: Detections) -> str:
    """Captions would cover the objects of so small a picture, so the page has a legend."""
    pairs = zip(found.boxes, found.classes.tolist(), strict=True)
    marks = [Mark(box, "", class_colour(id_)) for box, id_ in pairs]
    return thumbnail(marked(pixels, marks, WHOLE_SIDE), WHOLE_SIDE)
