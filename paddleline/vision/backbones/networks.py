"""The function that builds each architecture of the catalog."""

from collections.abc import Callable
from functools import partial

from paddle import nn

from paddleline.errors import UserError
from paddleline.vision.backbones.catalog import CATALOG
from paddleline.vision.backbones.families import (
    convnext,
    efficient,
    inception,
    mobile,
    resnet,
    sprint,
    vgg,
    vit,
)
from paddleline.vision.images.params import Preprocessing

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
_SQUARE_ONLY = ("vgg", "vit")  # their weights' shapes follow from one side


def catalog_factory(name: str, rules: Preprocessing) -> Callable[..., nn.Layer]:
    """Its networks take normalized NCHW images. In training, auxiliary logits may follow theirs."""
    if name not in CATALOG:
        raise UserError(f"This Paddleline has no model {name}. See `paddleline models`.")
    entry = CATALOG[name]
    height, width = rules.shape
    if entry.family in _SQUARE_ONLY and height != width:
        raise UserError(f"{name} takes only square images. See preprocess.size.")
    return partial(_FAMILIES[entry.family], size=height, **entry.options)
