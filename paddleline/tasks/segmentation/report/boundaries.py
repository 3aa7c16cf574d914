"""Boundary IoU (Cheng et al., 2021): the IoU of the bands just inside the regions' edges."""

import cv2
import numpy as np

from paddleline.data.tensors import Tensors
from paddleline.vision.images.masks import IGNORE, histogram

BAND = 0.005  # of the image's diagonal, as they advise for street scenes


def boundary_record(truth: np.ndarray, answer: np.ndarray, classes: int) -> Tensors:
    """Like the metric's record. Where nothing is labelled, the answer has an edge too."""
    answer = np.where(truth == IGNORE, IGNORE, answer).astype(np.uint8)
    labelled, answered = _near_an_edge(truth), _near_an_edge(answer)
    counted = {
        "hits": truth[labelled & answered & (truth == answer)],
        "labels": truth[labelled],
        "answers": answer[answered],
    }
    return {name: histogram(ids)[:classes] for name, ids in counted.items()}


def _near_an_edge(ids: np.ndarray) -> np.ndarray:
    side = 2 * max(1, round(BAND * np.hypot(*ids.shape))) + 1
    return np.greater(cv2.morphologyEx(ids, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8)), 0)
