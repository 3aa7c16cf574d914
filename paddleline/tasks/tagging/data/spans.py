"""From spans to each word's tag, and from the words' logits back to spans.

A span is a row of its start, its end and its class. One with an end of 0 is padding.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from paddleline.classifiers.data import softmax

OUTSIDE = 0  # the tag of a word in no span; class c has 2c + 1 to begin one, and 2c + 2 to go on


def without_padding(spans: np.ndarray) -> np.ndarray:
    kept: np.ndarray = spans[spans[:, 1] > 0]
    return kept


def tags_of(bounds: np.ndarray, spans: np.ndarray) -> np.ndarray:
    tags = np.full(len(bounds), OUTSIDE)
    for start, end, id_ in without_padding(spans).tolist():
        words = np.flatnonzero((bounds[:, 0] < end) & (bounds[:, 1] > start))
        tags[words] = 2 * id_ + 2
        tags[words[:1]] = 2 * id_ + 1
    return tags


def spans_of(
    logits: np.ndarray, bounds: np.ndarray, eagerness: float
) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest spans, and for each the mean chance of its words' tags."""
    favoured = logits.astype(float)
    favoured[:, OUTSIDE] -= eagerness
    tags = _best_path(favoured)
    chances = softmax(logits)[np.arange(len(tags)), tags]
    breaks = np.append(np.flatnonzero((tags == OUTSIDE) | (tags % 2 == 1)), len(tags))
    runs = [(first, past) for first, past in pairwise(breaks) if tags[first] != OUTSIDE]
    spans = [(bounds[first, 0], bounds[past - 1, 1], tags[first] // 2) for first, past in runs]
    scores = [chances[first:past].mean() for first, past in runs]
    return np.array(spans, np.int64).reshape(-1, 3), np.array(scores, np.float32)


def described(
    text: str, spans: np.ndarray, scores: np.ndarray, classes: Sequence[str]
) -> list[dict[str, Any]]:
    return [
        {"name": classes[id_], "score": score, "start": start, "end": end, "text": text[start:end]}
        for (start, end, id_), score in zip(spans.tolist(), scores.tolist(), strict=True)
    ]


def _best_path(logits: np.ndarray) -> np.ndarray:
    """Viterbi's algorithm, with one rule: a span goes on only if it has begun."""
    count, width = logits.shape
    rests = np.arange(2, width, 2)
    totals = np.where(np.arange(width) == OUTSIDE, 0, -np.inf)
    sources = np.empty((count, width), int)
    for word in range(count):
        sources[word] = totals.argmax()
        sources[word, rests] = rests - (totals[rests - 1] >= totals[rests])
        totals = totals[sources[word]] + logits[word]
    tags = np.empty(count, int)
    tag = totals.argmax()
    for word in reversed(range(count)):
        tags[word] = tag
        tag = sources[word, tag]
    return tags
