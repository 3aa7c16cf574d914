import json
from typing import ClassVar

import numpy as np
from paddleline.tasks.signals import data as signals

from paddleline.data.cache import BaseCacheInfo
from paddleline.data.params import BasePreprocessing
from paddleline.data.tensors import TensorSpec
from paddleline.models.info import BaseModelInfo, Signature

START = 10  # the token before the first digit
WIDTH = 64


class Preprocessing(BasePreprocessing):
    size: int = 4

    def inputs(self):
        return {"digits": TensorSpec((self.size,), "int64")}

    def example_inputs(self, count):
        return {"digits": np.random.default_rng(0).integers(10, size=(count, self.size))}

    def encoded(self, file):
        return {"digits": np.array(json.loads(file))}


class CacheInfo(BaseCacheInfo):
    preprocessing: Preprocessing


class Info(BaseModelInfo):
    outputs: ClassVar[tuple[str, ...]] = ("written",)
    raw_outputs: ClassVar[tuple[str, ...]] = ("memory",)

    classes: list[str]
    preprocessing: Preprocessing

    def further_networks(self):
        inputs = {"state": TensorSpec((WIDTH,), "float32"), "token": TensorSpec((), "int64")}
        return {"step": Signature(inputs, ("logits", "next_state"))}

    def run_networks(self, inputs, first, further):
        state = first(inputs)["memory"]
        tokens = [np.full(len(state), START)]
        for _ in range(self.preprocessing.size):
            outputs = further["step"]({"state": state, "token": tokens[-1]})
            state = outputs["next_state"]
            tokens.append(outputs["logits"].argmax(1))
        return {"written": np.stack(tokens[1:], 1)}


class Data(signals.Data):
    cache_info = CacheInfo
    model_info = Info


PART = Data()
