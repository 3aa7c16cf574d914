"""Packed texts, drawn in batches of similar length."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from paddleline.data.cache import BaseSplit
from paddleline.data.pack import PackWriter, Record, digest_of
from paddleline.data.params import BatchParams
from paddleline.data.samplers import Rows, shuffled
from paddleline.data.tensors import Tensors
from paddleline.tasks.text import PAIR_MARK
from paddleline.tasks.text.data.params import IDS, SEGMENTS, Preprocessing, as_inputs

SORTED_BATCHES = 50  # at a time, so that a text meets others in each epoch

_PACK = "taught"
FEATURES_FILE = "taught-features.npy"


class TextSplit(BaseSplit):
    def text(self, row: int) -> str:
        return self.file(row).decode()

    def quoted(self, row: int) -> str:
        return self.text(row).replace(PAIR_MARK, "\n")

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


class TaughtTexts(TextSplit):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / _PACK)
        self._features = np.load(folder / FEATURES_FILE, mmap_mode="r")

    def example(self, row: int, rules: Preprocessing) -> Tensors:
        ids, segments = np.frombuffer(self.file(row), np.int32).reshape(2, -1)
        return as_inputs(ids, segments.tolist())

    def targets(self, rows: Sequence[int]) -> Tensors:
        return {"features": self._features[np.asarray(rows, int)]}

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.array(self._pack.index["size"])


def write_taught(texts: Sequence[Tensors], features: np.ndarray, folder: Path) -> None:
    with PackWriter(folder / _PACK, len(texts)) as pack:
        for row, inputs in enumerate(texts):
            data = np.array([inputs[IDS], inputs[SEGMENTS]], np.int32).tobytes()
            pack.put(row, digest_of(data), Record(data))
    np.save(folder / FEATURES_FILE, features)
