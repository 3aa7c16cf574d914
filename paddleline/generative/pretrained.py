"""A frozen, pretrained backbone, through which a critic also looks (Sauer et al., 2021)."""

import numpy as np
import paddle
from paddle import Tensor

from paddleline.models.device_tensors import floats
from paddleline.vision.backbones.catalog import HUB_WEIGHTS
from paddleline.vision.backbones.feature_maps import Backbone
from paddleline.vision.backbones.networks import catalog_factory
from paddleline.vision.backbones.weight_files import TRANSLATORS, download_weights
from paddleline.vision.images.params import Preprocessing

LEVELS = 3  # at strides of 8, 16 and 32
_TO_IMAGENET = 2.2, 0.2  # a scale and a shift, from planes to about its normalization


class PretrainedMaps:
    """It is no layer, so that neither the optimizer nor a checkpoint holds its weights."""

    def __init__(self, name: str, channels: int) -> None:
        classifier = catalog_factory(name, Preprocessing())(1000)
        file = download_weights(name, HUB_WEIGHTS.get(name, True), False)
        layout = {key: tuple(tensor.shape) for key, tensor in classifier.state_dict().items()}
        weights = TRANSLATORS[file.origin](file.tensors, layout)
        self.backbone = Backbone(classifier, LEVELS)
        self.backbone.set_state_dict({key: weights[key] for key in self.backbone.state_dict()})
        self.backbone.eval()
        for weight in self.backbone.parameters():
            weight.stop_gradient = True
        self._channels = channels
        noise = floats(np.random.RandomState(0).standard_normal((2, 3, 64, 64)))
        self._gains = [1 / float(own.std()) for own in self.backbone(noise)]

    def __call__(self, images: Tensor) -> list[Tensor]:
        """Of their last channels, which follow any input that the critic also sees."""
        own = images[:, -self._channels :] if images.shape[1] > self._channels else images
        rgb = own if self._channels == 3 else paddle.concat([own] * 3, axis=1)
        maps = self.backbone(rgb.scale(*_TO_IMAGENET))
        return [gain * level for gain, level in zip(self._gains, maps, strict=True)]
