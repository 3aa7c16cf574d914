"""A network together with its normalization and its description."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Self

import numpy as np
import paddle
from paddle import nn

from paddleline.models.info import ModelInfo
from paddleline.models.networks import build_network
from paddleline.models.own_code import OwnCode

Weights = dict[str, np.ndarray]


class Classifier(nn.Layer):
    """From RGB pixels (N, H, W, 3), 0 to 255, to one logit per class, or to an embedding."""

    def __init__(self, info: ModelInfo, seed: int = 0, code: OwnCode | None = None) -> None:
        super().__init__()
        paddle.seed(seed)
        self.info, self.code = info, code
        self.inherits_head = False  # from the weights that it was started with
        self._outputs = info.embedding or len(info.classes)
        self.network = build_network(info, self._outputs, code)
        # Each tensor's shape as built: before any pruning, and with the head.
        self.layout = {key: tuple(t.shape) for key, t in self.network.state_dict().items()}
        for name in (*info.removed, *(self.heads[:1] if info.embedding == 0 else ())):
            parent, _, own_name = name.rpartition(".")
            setattr(self.layers()[parent], own_name, nn.Identity())
        rules = info.preprocessing
        for name, values in (("mean", rules.mean), ("std", rules.std)):
            # A whole row of pixels: runtimes are slow to broadcast three numbers.
            row = np.tile(255 * np.array(values, np.float32), (rules.size, 1))
            self.register_buffer(name, paddle.to_tensor(row))

    def forward(self, images: paddle.Tensor) -> paddle.Tensor:
        return self.all_outputs(images)[0]

    def all_outputs(self, images: paddle.Tensor) -> list[paddle.Tensor]:
        """The main output, then those of any auxiliary heads."""
        mean, std = self.mean, self.std
        if (side := images.shape[2]) < self.info.preprocessing.size:  # early in training
            mean, std = mean[:side], std[:side]
        pixels = (images.astype("float32") - mean) / std
        outputs = self.network(pixels.transpose([0, 3, 1, 2]))
        return list(outputs) if isinstance(outputs, tuple | list) else [outputs]

    @cached_property
    def heads(self) -> list[str]:
        """The layers whose shape depends on the number of classes, the main one first."""
        other = build_network(self.info, self._outputs + 1, self.code).state_dict()
        changed = (key for key, shape in self.layout.items() if tuple(other[key].shape) != shape)
        return list(dict.fromkeys(map(layer_of, changed)))

    def layers(self) -> dict[str, nn.Layer]:
        return dict(self.network.named_sublayers(include_self=True))

    def input_spec(self, batch: int | None = None) -> paddle.static.InputSpec:
        size = self.info.preprocessing.size
        return paddle.static.InputSpec([batch, size, size, 3], "uint8", "images")

    def infer(self, images: np.ndarray) -> np.ndarray:
        self.eval()
        with paddle.no_grad():
            logits: np.ndarray = self(paddle.to_tensor(images)).numpy()
        return logits

    def probe(self) -> np.ndarray:
        """The output for one black image."""
        return self.infer(np.zeros(self.input_spec(1).shape, np.uint8))

    def weights(self) -> Weights:
        return {key: tensor.numpy() for key, tensor in self.network.state_dict().items()}

    def set_weights(self, weights: Mapping[str, np.ndarray]) -> None:
        """Take these values and their shapes, which differ from the catalog's after pruning."""
        assign(self.network.state_dict(), weights)
        for layer in self.network.sublayers():
            if isinstance(layer, nn.Conv2D) and 1 < layer._groups == layer._in_channels:
                # A depthwise convolution has as many groups as it has channels left.
                multiplier = layer._out_channels // layer._in_channels
                layer._out_channels = layer.weight.shape[0]
                layer._groups = layer._in_channels = layer._out_channels // multiplier

    def with_weights(self, weights: Mapping[str, np.ndarray], **changes: object) -> Self:
        """A new model like this one, with `changes` to its description."""
        other = type(self)(self.info.model_copy(update=changes), code=self.code)
        other.set_weights(weights)
        return other


def layer_of(key: str) -> str:
    return key.rpartition(".")[0]


def is_within(key: str, layers: Iterable[str]) -> bool:
    return key.startswith(tuple(f"{layer}." for layer in layers))


def assign(tensors: Mapping[str, paddle.Tensor], values: Mapping[str, np.ndarray]) -> None:
    with paddle.no_grad():
        for key, array in values.items():
            paddle.assign(paddle.to_tensor(np.array(array, order="C", copy=None)), tensors[key])
