"""Builds a network from the catalog, or from a user's own code."""

import inspect
from collections.abc import Callable
from functools import partial

from paddle import nn

from paddleline.errors import UserError
from paddleline.models.catalog import CATALOG
from paddleline.models.families import (
    convnext,
    efficient,
    inception,
    mobile,
    resnet,
    sprint,
    vgg,
    vit,
)
from paddleline.models.info import ModelInfo
from paddleline.models.own_code import OwnCode, import_factory

_FAMILIES: dict[str, Callable[..., nn.Layer]] = {
    "convnext": convnext.convnext,
    "efficientnet": efficient.efficientnet,
    "googlenet": inception.GoogLeNet,
    "inception_v3": inception.inception_v3,
    "inception_v4": inception.inception_v4,
    "lcnet": efficient.lcnet,
    "mobilenet_v1": mobile.mobilenet_v1,
    "mobilenet_v2": mobile.mobilenet_v2,
    "mobilenet_v3": mobile.mobilenet_v3,
    "mobilenet_v4": efficient.mobilenet_v4,
    "pplcnet": mobile.pplcnet,
    "resnet": resnet.resnet,
    "shufflenet_v2": mobile.shufflenet_v2,
    "small_resnet": resnet.small_resnet,
    "sprint": sprint.sprint_net,
    "timm_mobilenet_v2": efficient.mobilenet_v2,
    "timm_mobilenet_v3": efficient.mobilenet_v3,
    "vgg": vgg.vgg,
    "vit": vit.VisionTransformer,
}


def build_network(info: ModelInfo, outputs: int, code: OwnCode | None) -> nn.Layer:
    """It takes normalized NCHW images. In training it may return auxiliary logits after its own."""
    name = info.architecture
    if name in CATALOG:
        entry = CATALOG[name]
        factory = partial(_FAMILIES[entry.family], size=info.preprocessing.size, **entry.options)
    else:
        factory = partial(import_factory(name, code))
    try:
        inspect.signature(factory).bind(outputs, **info.options)
    except TypeError as error:
        raise UserError(
            f"{name} cannot be made from the number of classes and its model_options: {error}."
        ) from None
    if not isinstance(network := factory(outputs, **info.options), nn.Layer):
        raise UserError(f"{name} gives a {type(network).__name__}, not a paddle.nn.Layer.")
    return network
