"""A classifier's backbone as the source of feature maps, for heads that need positions."""

import math

from paddle import Tensor, nn

from paddleline.errors import UserError

_LISTS = ("blocks", "stages")  # of parts that may each change the stride
_START_OF_HEAD = ("top", "conv_head", "pool")


def feature_maps(network: nn.Layer, images: Tensor) -> dict[int, Tensor]:
    """The last NCHW map at each stride, for normalized NCHW images. Gradients flow through them."""
    if type(network) is not nn.Sequential or "pool" not in dict(network.named_children()):
        raise UserError(f"{type(network).__name__} is not a chain of stages that ends in pooling.")
    maps = {}
    x = images
    for name, child in network.named_children():
        if name in _START_OF_HEAD:
            break
        for layer in child.children() if name in _LISTS else [child]:
            x = layer(x)
            maps[2 ** round(math.log2(images.shape[2] / x.shape[2]))] = x
    return maps
