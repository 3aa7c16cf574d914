"""What a model's raw outputs mean. The metric and inference read them alike."""

import numpy as np
from numpy.typing import NDArray

from paddleline.classes.data.info import EVEN_ODDS, ClassInfo
from paddleline.data.tensors import Floats


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(1, keepdims=True))
    scores: Floats = odds / odds.sum(1, keepdims=True)
    return scores


def sigmoid(logits: Floats) -> Floats:
    scores: Floats = np.exp(-np.logaddexp(0, -logits))  # in a form that cannot overflow
    return scores


def applies(logits: Floats, info: ClassInfo) -> np.ndarray:
    return sigmoid(logits) >= np.array(info.thresholds or EVEN_ODDS)


def unit_length(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return unit


def ranked(logits: Floats) -> NDArray[np.intp]:
    return np.argsort(-logits, axis=1, kind="stable")  # in a tie, the lower id wins
