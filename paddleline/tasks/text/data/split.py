"""Packed texts, drawn in batches of similar length."""

import re
from functools import cached_property

import numpy as np

from paddleline.data.cache import BaseSplit
from paddleline.data.params import BatchParams
from paddleline.data.samplers import Rows, shuffled

SORTED_BATCHES = 50  # at a time, so that a text meets others in each epoch


class TextSplit(BaseSplit):
    def text(self, row: int) -> str:
        return self.file(row).decode()

    def epoch_rows(self, params: BatchParams, random: np.random.Generator) -> list[Rows]:
        drawn = shuffled(len(self), params.batch_size, random)
        batches: list[Rows] = []
        for start in range(0, len(drawn), SORTED_BATCHES):
            group = drawn[start : start + SORTED_BATCHES]
            rows = np.concatenate(group)
            batches += np.split(rows[np.argsort(self._lengths[rows], kind="stable")], len(group))
        return [batches[place] for place in random.permutation(len(batches))]

    @cached_property
    def _lengths(self) -> np.ndarray:
        """Roughly in tokens, whatever the tokenizer."""
        pieces = re.compile(r"[a-zA-Z]{1,10}|\d{1,3}|\S")
        return np.array([len(pieces.findall(self.text(row))) for row in range(len(self))])
