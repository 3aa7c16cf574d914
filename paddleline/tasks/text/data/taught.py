"""Texts as tokens, each with a teacher's features, which a student learns from."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from paddleline.data.pack import PackWriter, Record, digest_of
from paddleline.data.tensors import Tensors
from paddleline.tasks.text.data.params import IDS, SEGMENTS, Preprocessing, as_inputs
from paddleline.tasks.text.data.split import TextSplit

_PACK = "taught"
FEATURES_FILE = "taught-features.npy"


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
