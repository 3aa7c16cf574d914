"""A text's tokens, and the words that they make up. A word's first token bears its tag."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from paddleline.data.tensors import Tensors
from paddleline.tasks.text.data.params import Preprocessing, as_inputs
from paddleline.tasks.text.data.tokenizer import tokenizer_of

_BEFORE_A_WORD = re.compile(r"[@#](?=\w)")
_LEAST_PREFIXED = 10  # words in train, to judge by
_MOST_CUT = 0.02  # of those, which may be slips of labelling
_UNSPACED = (("\u0e00", "\u109f"), ("\u1780", "\u17ff"), ("\u2e80", "\ud7ff"), ("\uff66", "\uffdc"))


class Words(NamedTuple):
    ids: np.ndarray  # of all tokens, with the two that mark the text's ends
    firsts: np.ndarray  # each word's first token
    bounds: np.ndarray  # and its start and end, in characters

    def window(self, start: int, size: int) -> Tensors:
        """The inputs for up to `size` tokens. Token `start` + 1 follows the opening mark."""
        inner = self.ids[1:-1][start : start + size - 2]
        return as_inputs(np.concatenate([self.ids[:1], inner, self.ids[-1:]]))

    def window_starts(self, size: int) -> np.ndarray:
        """A long text takes overlapping windows."""
        spare = max(0, len(self.ids) - size)
        return np.array([*range(0, spare, 3 * (size - 2) // 4), spare])

    def logits(self, windows: Sequence[np.ndarray], size: int) -> np.ndarray:
        """From those of each window's tokens. A word is read where it is most central."""
        starts = self.window_starts(size)
        nearest = np.searchsorted((starts[:-1] + starts[1:] + size - 1) / 2, self.firsts)
        places = zip(nearest, self.firsts - starts[nearest], strict=True)
        logits = np.array([windows[window][token] for window, token in places], np.float32)
        return logits.reshape(-1, windows[0].shape[-1])

    def truncated(self, size: int) -> "Words":
        """The words that begin in the first window."""
        kept = self.firsts <= size - 2
        return Words(self.window(0, size)["input_ids"], self.firsts[kept], self.bounds[kept])


def words_of(text: str, rules: Preprocessing) -> Words:
    encoding = tokenizer_of(rules.tokenizer).encode(text)
    firsts: list[int] = []
    bounds: list[list[int]] = []
    for token, (start, end) in enumerate(encoding.offsets):
        start = end - len(text[start:end].lstrip())
        if start == end:
            continue
        # Some tokenizers drop accents and emoji's modifiers, which still belong to the word.
        while end < len(text) and unicodedata.category(text[end]).startswith("M"):
            end += 1
        if bounds and _goes_on(text, bounds[-1][1], start, rules.prefixes):
            bounds[-1][1] = max(end, bounds[-1][1])
        else:
            firsts.append(token)
            bounds.append([start, end])
    return Words(
        np.array(encoding.ids), np.array(firsts, int), np.array(bounds, int).reshape(-1, 2)
    )


def prefixes_in(labelled: Iterable[tuple[str, np.ndarray]]) -> str:
    """Which of @ and # the spans of these texts leave on the word that follows.

    A tokenizer sees `@home` and `@ Home` alike. If the rest of each mention were taught as a word
    in no span, the model would learn that no name ever follows the sign.
    """
    seen: Counter[str] = Counter()
    cut: Counter[str] = Counter()
    for text, spans in labelled:
        for sign in _BEFORE_A_WORD.finditer(text):
            seen[sign[0]] += 1
            cut[sign[0]] += sign.end() in spans[:, :2]
    return "".join(
        sign
        for sign, count in sorted(seen.items())
        if count >= _LEAST_PREFIXED and cut[sign] <= _MOST_CUT * count
    )


def _goes_on(text: str, end: int, start: int, prefixes: str) -> bool:
    """Whether a token that begins at `start` is part of the word that has reached `end`."""
    if start != end:
        return start < end  # several tokens may make up one character
    before = text[end - 1]
    return (before in prefixes or _is_spelling(before)) and _is_spelling(text[start])


def _is_spelling(character: str) -> bool:
    """In Chinese, Japanese, Korean or Thai, a span may begin and end between any two tokens."""
    is_letter = unicodedata.category(character)[0] in "LMN"
    return is_letter and not any(low <= character <= high for low, high in _UNSPACED)
