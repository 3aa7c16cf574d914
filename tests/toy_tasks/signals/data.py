import json
from typing import ClassVar

import numpy as np

from paddleline.data.cache import BaseCacheInfo, BaseSplit, DataPart
from paddleline.data.params import BasePreprocessing
from paddleline.data.tensors import TensorSpec
from paddleline.models.info import BaseModelInfo


class Preprocessing(BasePreprocessing):
    size: int = 32

    def inputs(self):
        return {"noisy": TensorSpec((self.size,), "float32")}

    def example_inputs(self, count):
        return {"noisy": np.random.default_rng(0).normal(size=(count, self.size)).astype("f4")}

    def encoded(self, file):
        return {"noisy": np.array(json.loads(file), np.float32)}


class CacheInfo(BaseCacheInfo):
    preprocessing: Preprocessing


class Info(BaseModelInfo):
    outputs: ClassVar[tuple[str, ...]] = ("clean",)

    classes: list[str]
    preprocessing: Preprocessing


class Split(BaseSplit):
    def __init__(self, stem):
        super().__init__(stem)
        self._answers = np.load(stem.with_suffix(".npy"))

    def example(self, row, rules):
        return rules.encoded(self.file(row))

    def targets(self, rows):
        return {"answers": self._answers[list(rows)]}


class Data(DataPart):
    cache_info = CacheInfo
    model_info = Info

    def write_targets(self, targets, stem):
        np.save(stem.with_suffix(".npy"), np.array(targets))

    def open_split(self, stem, classes, hints=None):
        return Split(stem)

    def example_of(self, data, rules):
        return rules.encoded(data)

    def scored_classes(self, info):
        return None

    def with_class_ids(self, target, ids, info):
        return target


PART = Data()
