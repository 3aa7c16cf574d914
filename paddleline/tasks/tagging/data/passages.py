"""Cuts a long text into passages of about one window, so that an epoch sees all of it."""

import re
from itertools import pairwise

import numpy as np

from paddleline.tasks.text import TOKEN

FILL = 0.85  # of a window, as a tokenizer may find more tokens than are estimated
_SENTENCE_END = re.compile(r"[.!?\n\u3002\uff01\uff1f]")


def passage_bounds(text: str, spans: np.ndarray, size: int) -> list[tuple[int, int]]:
    """In characters. A cut follows a sentence where it can, and never falls within a span."""
    if len(text) + 2 <= size:
        return [(0, len(text))]
    starts = np.array([token.start() for token in re.finditer(TOKEN, text)])
    if len(starts) + 2 <= size:
        return [(0, len(text))]
    is_in_span = np.zeros(len(text), bool)
    for start, end, _ in spans.tolist():
        is_in_span[start + 1 : end] = True
    most = max(2, int(FILL * (size - 2)))

    def merit(token: int) -> tuple[bool, ...]:
        before = text[starts[token - 1] : starts[token]]
        return (
            not is_in_span[starts[token]],
            bool(_SENTENCE_END.search(before)),
            before[-1].isspace(),
        )

    cuts = [0]
    while len(starts) - cuts[-1] > most:
        cuts.append(max(range(cuts[-1] + most, cuts[-1] + most // 2, -1), key=merit))
    places = [0, *(int(starts[cut]) for cut in cuts[1:] if not is_in_span[starts[cut]]), len(text)]
    return list(pairwise(places))
