"""A classifier's backbone as the source of feature maps, for heads that need positions."""

import math
from collections.abc import Iterator

import paddle
from paddle import Tensor, nn

from paddleline.errors import UserError

_LISTS = ("blocks", "stages")  # of parts that may each change the stride
_START_OF_HEAD = ("top", "conv_head", "pool")


def feature_maps(network: nn.Layer, images: Tensor) -> dict[int, Tensor]:
    """The last NCHW map at each stride, for normalized NCHW images. Gradients flow through them."""
    maps = {}
    x = images
    for layer in _steps(dict(_before_head(network))):
        x = layer(x)
        maps[2 ** round(math.log2(images.shape[2] / x.shape[2]))] = x
    return maps


class Backbone(nn.Layer):
    """A classifier without its head, under the same names. It gives its last maps, finest first."""

    traceable = True

    def __init__(self, network: nn.Layer, levels: int) -> None:
        super().__init__()
        self._levels = levels
        for name, child in _before_head(network):
            self.add_sublayer(name, child)
        self.eval()
        with paddle.no_grad():
            self.widths = [x.shape[1] for x in self(paddle.zeros([1, 3, 64, 64]))]
        self.train()

    def forward(self, x: Tensor) -> list[Tensor]:
        by_height = {}
        for layer in _steps(self._sub_layers):
            x = layer(x)
            by_height[x.shape[2]] = x
        return list(by_height.values())[-self._levels :]


def pooling_of(network: nn.Layer) -> nn.Layer | None:
    """The layer that averages the last map, if the network is a chain of stages that has one."""
    is_chain = type(network) is nn.Sequential
    return dict(network.named_children()).get("pool") if is_chain else None


def _before_head(network: nn.Layer) -> Iterator[tuple[str, nn.Layer]]:
    if pooling_of(network) is None:
        raise UserError(f"{type(network).__name__} is not a chain of stages that ends in pooling.")
    for name, child in network.named_children():
        if name in _START_OF_HEAD:
            return
        yield name, child


def _steps(children: dict[str, nn.Layer]) -> list[nn.Layer]:
    steps: list[nn.Layer] = []
    for name, child in children.items():
        steps.extend(child.children() if name in _LISTS else [child])
    return steps
