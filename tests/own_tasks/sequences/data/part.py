from typing import ClassVar

import numpy as np

from paddleline.data.cache import BaseCacheInfo, BaseSplit, DataPart
from paddleline.data.files import SampleFiles
from paddleline.data.params import BasePreprocessing
from paddleline.data.tensors import TensorSpec, stack
from paddleline.errors import BadInput
from paddleline.models.info import BaseModelInfo


class Preprocessing(BasePreprocessing):
    noun: ClassVar[str] = "sequence"

    size: int = 12

    def inputs(self):
        shape = (self.size,)
        return {"digits": TensorSpec(shape, "int64"), "mask": TensorSpec(shape, "float32")}

    def example_inputs(self, count):
        rows = np.random.default_rng(0).integers(10, size=(count, self.size - 1))
        return stack([self.padded(row) for row in rows])

    def padded(self, digits):
        kept = np.asarray(digits, np.int64)[: self.size]
        mask = np.arange(self.size) < len(kept)
        return {"digits": np.resize(kept, self.size) * mask, "mask": mask.astype(np.float32)}


class CacheInfo(BaseCacheInfo):
    preprocessing: Preprocessing


class ModelInfo(BaseModelInfo):
    outputs: ClassVar[tuple[str, ...]] = ("logits", "mean")

    classes: list[str]
    preprocessing: Preprocessing


def digits_in(data):
    words = data.split()
    if not words or not all(word.isdigit() and len(word) == 1 for word in words):
        raise BadInput("the file must hold digits, with spaces between them")
    return list(map(int, words))


class Sequences(BaseSplit):
    def __init__(self, stem):
        super().__init__(stem)
        self._classes = np.load(stem.with_suffix(".npy"))

    def example(self, row, rules):
        return rules.padded(digits_in(self.file(row)))

    def targets(self, rows):
        means = [[np.mean(digits_in(self.file(row))) / 10] for row in rows]
        return {"class": self._classes[list(rows)], "mean": np.array(means, np.float32)}


class Data(DataPart):
    files = SampleFiles(may_be=lambda name: name.endswith(".seq"), noun="sequence")
    cache_info = CacheInfo
    model_info = ModelInfo

    def write_targets(self, targets, stem):
        np.save(stem.with_suffix(".npy"), np.array(targets, np.int64))

    def open_split(self, stem, classes, hints=None):
        return Sequences(stem)

    def example_of(self, data, rules):
        return rules.padded(digits_in(data))


PART = Data()
