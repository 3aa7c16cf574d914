"""Errors and answers, drawn for the page."""

import math
from typing import Any

import numpy as np

from paddleline.measure.evaluation import Scored
from paddleline.tasks.detection.data.objects import Detections
from paddleline.tasks.detection.report.errors import Error
from paddleline.vision.drawing import Mark, class_colour, marked
from paddleline.vision.images.boxes import around, centres, clipped, sides
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.pictures import pixels_of, thumbnail

LABEL_COLOUR = (60, 230, 110)
ANSWER_COLOUR = (255, 90, 80)
CROP_SIDE = 220
WHOLE_SIDE = 400
CONTEXT = 2.2  # times the boxes' own extent
LEAST_CONTEXT = 0.15  # of the image's long side


def error_card(error: Error, scored: Scored) -> dict[str, Any]:
    """A close view."""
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
    marks = [Mark(own.box - [left, top] * 2, "", colour) for _, own, colour in shown]
    facts = {title: scored.info.classes[own.class_id] for title, own, _ in shown}
    return {
        "file": scored.files[error.row],
        "pictures": [
            thumbnail(marked(pixels[top:bottom, left:right], marks, CROP_SIDE), CROP_SIDE)
        ],
        "facts": facts | ({"Score": f"{error.score:.0%}"} if error.answer else {}),
    }


def answered(pixels: Pixels, found: Detections, scored: Scored) -> str:
    names = scored.info.classes
    marks = [
        Mark(box, f"{names[id_]} {score:.0%}", class_colour(id_))
        for box, id_, score, _ in zip(*found, strict=True)
    ]
    return thumbnail(marked(pixels, marks, WHOLE_SIDE), WHOLE_SIDE)
