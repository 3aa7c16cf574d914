"""A network together with its normalization and its description."""

from collections.abc import Callable, Mapping

import numpy as np
import paddle
from paddle import nn

from paddleline.models.catalog import CATALOG
from paddleline.models.info import ModelInfo
from paddleline.models.resnet import SmallResNet, resnet

Weights = dict[str, np.ndarray]

_FAMILIES: dict[str, Callable[..., nn.Layer]] = {"resnet": resnet, "small_resnet": SmallResNet}


class Classifier(nn.Layer):
    """From RGB pixels (N, H, W, 3), 0 to 255, to one logit per class."""

    def __init__(self, info: ModelInfo, seed: int = 0) -> None:
        super().__init__()
        paddle.seed(seed)
        family, options = CATALOG[info.architecture]
        self.info = info
        self.network = _FAMILIES[family](len(info.classes), **options)
        rules = info.preprocessing
        for name, values in (("mean", rules.mean), ("std", rules.std)):
            # A whole row of pixels: runtimes are slow to broadcast three numbers.
            row = np.tile(255 * np.array(values, np.float32), (rules.size, 1))
            self.register_buffer(name, paddle.to_tensor(row))

    def forward(self, images: paddle.Tensor) -> paddle.Tensor:
        pixels = (images.astype("float32") - self.mean) / self.std
        return self.network(pixels.transpose([0, 3, 1, 2]))

    def input_spec(self, batch: int | None = None) -> paddle.static.InputSpec:
        size = self.info.preprocessing.size
        return paddle.static.InputSpec([batch, size, size, 3], "uint8", "images")

    def infer(self, images: np.ndarray) -> np.ndarray:
        self.eval()
        with paddle.no_grad():
            logits: np.ndarray = self(paddle.to_tensor(images)).numpy()
        return logits

    def weights(self) -> Weights:
        return {key: tensor.numpy() for key, tensor in self.network.state_dict().items()}

    def set_weights(self, weights: Mapping[str, np.ndarray]) -> None:
        """Take these values and their shapes, which differ from the catalog's after pruning."""
        tensors = self.network.state_dict()
        with paddle.no_grad():
            for key, values in weights.items():
                paddle.assign(paddle.to_tensor(np.ascontiguousarray(values)), tensors[key])
