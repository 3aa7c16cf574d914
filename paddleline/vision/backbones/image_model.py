"""What every model of images has: normalization, a catalog of networks and a size to turn down."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import paddle
from paddle import Tensor, nn

from paddleline.models.model import Model
from paddleline.models.own_code import OwnCode
from paddleline.vision.backbones.networks import catalog_factory
from paddleline.vision.images.params import Preprocessing

FRONT = "front"  # in train.freeze
FRONT_STRIDE = 4


class ImageModel(Model):
    """It takes RGB pixels (N, H, W, 3), 0 to 255."""

    def __init__(self, info: Any, seed: int = 0, code: OwnCode | None = None) -> None:
        super().__init__(info, seed, code)
        self.inherits_head = False  # from the weights that it was started with
        rules: Preprocessing = info.preprocessing
        for name, values in (("mean", rules.mean), ("std", rules.std)):
            # A whole row of pixels: runtimes are slow to broadcast three numbers.
            row = np.tile(255 * np.array(values, np.float32), (rules.shape[1], 1))
            self.register_buffer(name, paddle.to_tensor(row))

    def network_factory(self, architecture: str) -> Callable[..., nn.Layer]:
        return catalog_factory(architecture, self.info.preprocessing)

    def normalized(self, *inputs: Tensor) -> list[Tensor]:
        (images,) = inputs
        mean, std = self.mean, self.std
        width = images.shape[2]
        if width < mean.shape[0]:  # early in training
            mean, std = mean[:width], std[:width]
        pixels = (images.astype("float32") - mean) / std
        return [pixels.transpose([0, 3, 1, 2])]

    def smaller_sizes(self, shares: Iterable[float]) -> list[int]:
        size = self.info.preprocessing.nominal_size
        step = 16 if size >= 96 else 4
        sizes = sorted({max(8, step * round(size * share / step)) for share in shares} - {size})
        return [smaller for smaller in sizes if takes_size(self, smaller)]

    def layer_group(self, name: str) -> set[str]:
        return self._front() if name == FRONT else set()

    def backbone_layers(self) -> dict[str, nn.Layer]:
        return self.layers()

    def _front(self) -> set[str]:
        """The layers before the maps shrink past `FRONT_STRIDE`. They cost most and adapt least."""
        heights = {}

        def note(name: str, _: nn.Layer, inputs: object, output: object) -> None:
            if isinstance(output, Tensor) and output.ndim == 4:
                heights[name] = output.shape[2]

        layers = self.backbone_layers().items()
        hooks = [layer.register_forward_post_hook(partial(note, name)) for name, layer in layers]
        self.probe()
        for hook in hooks:
            hook.remove()
        least = self.info.preprocessing.shape[0] // FRONT_STRIDE
        order = list(heights)  # in which they finished
        ends = [place for place, name in enumerate(order, 1) if heights[name] >= least]
        return set(order[: max(ends, default=0)])


def takes_size(model: Model, size: int) -> bool:
    """With the weights that it has."""
    other = model.with_weights({}, preprocessing=model.info.preprocessing.at_size(size))
    return other.layout == model.layout and not size_obstacle(other)


def size_obstacle(model: Model) -> str | None:
    def require_room(pool: nn.Layer, inputs: tuple[paddle.Tensor]) -> None:
        # Paddle would pool past the edge without a word, and other runtimes would not.
        room = min(inputs[0].shape[-2:]) + 2 * np.max(pool.padding) + pool.ceil_mode
        if room < np.max(pool.ksize):
            raise ValueError("a pooling window is larger than its input")

    pools = (x for x in model.sublayers() if isinstance(x, nn.MaxPool2D | nn.AvgPool2D))
    numeric = (pool for pool in pools if not isinstance(pool.padding, str))
    hooks = [pool.register_forward_pre_hook(require_room) for pool in numeric]
    try:
        model.probe()
    except (ValueError, RuntimeError, OSError) as error:  # what Paddle's shape checks raise
        return str(error).splitlines()[0]
    finally:
        for hook in hooks:
            hook.remove()
    return None
