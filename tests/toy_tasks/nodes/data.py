import json
from functools import cached_property
from typing import ClassVar

import numpy as np
from paddleline.tasks.signals import data as signals

from paddleline.data.cache import BaseCacheInfo, Batch
from paddleline.data.params import BasePreprocessing
from paddleline.data.tensors import TensorSpec, concatenate
from paddleline.models.info import BaseModelInfo

GRAPH_FILE = "graph.json"


class Graph:
    def __init__(self, file):
        stored = json.loads(file.read_text())
        self._features = np.array(stored["features"], np.float32)
        self._neighbours = stored["neighbours"]

    def around(self, file):
        return {"features": self._features[self._neighbours[json.loads(file)]]}


class Preprocessing(BasePreprocessing):
    size: int = 8  # features of a node

    def inputs(self):
        nodes = TensorSpec((1, self.size), "float32", is_ragged=True, is_stacked=False)
        borders = TensorSpec((1,), "int64", is_ragged=True, is_stacked=False)
        return {"features": nodes, "starts": borders, "ends": borders}

    def batch(self, samples):
        counts = np.array([len(sample["features"]) for sample in samples])
        return concatenate(samples) | {"starts": counts.cumsum() - counts, "ends": counts.cumsum()}

    def example_inputs(self, count):
        random = np.random.default_rng(0)
        shapes = [(3 + number, self.size) for number in range(count)]
        return self.batch([{"features": random.normal(size=own).astype("f4")} for own in shapes])


class CacheInfo(BaseCacheInfo):
    preprocessing: Preprocessing


class Info(BaseModelInfo):
    outputs: ClassVar[tuple[str, ...]] = ("logits",)

    classes: list[str]
    preprocessing: Preprocessing


class Nodes(signals.Split):
    def __init__(self, stem):
        super().__init__(stem)
        self.graph_file = stem.with_name(GRAPH_FILE)

    @cached_property
    def _graph(self):
        return Graph(self.graph_file)

    def example(self, row, rules):
        return self._graph.around(self.file(row))

    def collate(self, examples, params, random):
        inputs, targets = zip(*examples, strict=True)
        return Batch(Preprocessing().batch(inputs), concatenate(targets))


class Data(signals.Data):
    cache_info = CacheInfo
    model_info = Info

    def write_shared(self, read, folder):
        (folder / GRAPH_FILE).write_bytes(read(GRAPH_FILE))

    def open_split(self, stem, classes, hints=None):
        return Nodes(stem)


PART = Data()
