"""A generator as a model, and how its training starts."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from paddle import Tensor
from paddle.nn import functional

from paddleline.config.section import given
from paddleline.data.cache import Cache
from paddleline.errors import UserError
from paddleline.generative.pictures import as_pixels, with_channels
from paddleline.models.info import WEIGHTS_FILE, described_in
from paddleline.models.model import Model
from paddleline.models.onnx_graph import nodes_from_last_layers
from paddleline.models.own_code import OwnCode
from paddleline.models.storage import load_model
from paddleline.training.part import ModelPart
from paddleline.vision.images.pictures import thumbnail

SNAPSHOT_IMAGES = 8
SNAPSHOT_WIDTH = 1024


class Generator(Model):
    """Its output is images as planes, from -1 to 1."""

    def head_width(self) -> int:
        return int(self.info.preprocessing.output_channels)

    @cached_property
    def heads(self) -> list[str]:
        """None is special, which leaves `train.head_lr` to the critic."""
        return []

    def divergence(self, outputs: Sequence[Tensor], teacher: Sequence[Tensor]) -> Tensor:
        return functional.l1_loss(outputs[0], teacher[0])

    def float_nodes(self, graph: Any) -> list[str]:
        return nodes_from_last_layers(graph, [output.name for output in graph.output])


class GeneratorPart(ModelPart):
    @abstractmethod
    def described(self, train: Any, data: Any) -> Any:
        """The description of a new model, for the cache's description `data`."""

    def start(self, train: Any, data: Cache) -> tuple[Model, Model | None]:
        info = self.described(train, data.info)
        if given(train.weights):
            model = _earlier(train.weights, "train.weights", info)
        else:
            code = OwnCode.find(train.model, train.code) if given(train.code) else None
            model = self.model_class(info, train.seed, code)
        teacher = given(train.teacher.weights)
        return model, _earlier(teacher, "train.teacher.weights", info) if teacher else None

    def snapshot(self, model: Model, data: Cache) -> str:
        (inputs,) = data.val.sample_inputs(model.info.preprocessing, *[SNAPSHOT_IMAGES] * 2)
        strip = np.hstack([as_pixels(planes) for planes in model.infer(inputs)])
        return thumbnail(with_channels(strip, 3), SNAPSHOT_WIDTH)


def _earlier(folder: Path, key: str, info: Any) -> Model:
    earlier = described_in(folder)
    if not earlier or not (folder / WEIGHTS_FILE).exists():
        raise UserError(f"{key} must be an earlier model, such as results/models/base.")
    for name in ("task", "architecture", "classes", "preprocessing"):
        if getattr(earlier, name) != getattr(info, name):
            raise UserError(f"{key}: {folder} differs from this run in its {name}.")
    return load_model(folder)
