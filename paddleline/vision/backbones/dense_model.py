"""A model that answers for each place in an image: new layers on a classifier's backbone."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, ClassVar

from paddle import nn

from paddleline.errors import UserError
from paddleline.models.model import is_within, layer_of
from paddleline.vision.backbones.catalog import CATALOG
from paddleline.vision.backbones.dense_params import LIGHT, Architecture, architecture_among
from paddleline.vision.backbones.feature_maps import Backbone
from paddleline.vision.backbones.image_model import ImageModel
from paddleline.vision.backbones.networks import catalog_factory

_RESNET_OPTIONS = ("deformable", "projection")
# The usual neck and head would take as long as one of these does.
_SMALL_BACKBONES = ("mobilenetv3_small", "mobilenetv4_conv_small", "mobilenetv2_050", "lcnet_0")


class DenseModel(ImageModel):
    # Each takes the number of classes, a `Backbone` and the input's shape, then its options.
    families: ClassVar[Mapping[str, Callable[..., nn.Layer]]]
    backbone_layer: ClassVar[str]
    levels: ClassVar[int]  # how many maps the backbone gives, at most
    narrow: ClassVar[Mapping[str, int]] = {}  # the light family's options on a small backbone

    @classmethod
    def parts_of(cls, architecture: str) -> Architecture:
        return architecture_among(list(cls.families), architecture)

    @classmethod
    def suited_options(cls, architecture: str) -> dict[str, int]:
        """For a new model. A stored one has its own."""
        family, backbone = cls.parts_of(architecture)
        return dict(cls.narrow) if family == LIGHT and backbone.startswith(_SMALL_BACKBONES) else {}

    def class_keys(self) -> list[str]:
        """The weights that have a row for each class."""
        return [key for key in self.layout if ".logits." in f".{key}"]

    def extra_rows(self) -> int:
        """In those, after the classes' rows."""
        return 0

    def head_width(self) -> int:
        return len(self.info.classes)

    def network_factory(self, architecture: str) -> Callable[..., nn.Layer]:
        family, backbone = self.parts_of(architecture)
        rules = self.info.preprocessing
        (spec,) = rules.inputs().values()
        shape = spec.shape[:-1]
        own = list(inspect.signature(self.families[family]).parameters)[3:]
        of_backbone = _RESNET_OPTIONS if CATALOG[backbone].family == "resnet" else ()
        unknown = sorted(self.info.options.keys() - {*own, *of_backbone})
        if unknown:
            known = ", ".join([*own, *of_backbone])
            raise UserError(f"model_options: {architecture} has no {unknown[0]}. It has {known}.")

        def build(classes: int, **options: Any) -> nn.Layer:
            for_backbone = {key: options.pop(key) for key in of_backbone if key in options}
            if for_backbone.get("deformable") is True:
                for_backbone["deformable"] = (2, 3, 4)
            body = Backbone(catalog_factory(backbone, rules)(1, **for_backbone), self.levels)
            return self.families[family](classes, body, shape, **options)

        return build

    def smaller_sizes(self, shares: Iterable[float]) -> list[int]:
        return []  # its outputs would no longer line up with its teacher's

    def backbone_layers(self) -> dict[str, nn.Layer]:
        layers = self.layers().items()
        return {name: layer for name, layer in layers if is_within(name, [self.backbone_layer])}

    @cached_property
    def heads(self) -> list[str]:
        """All that is not pretrained, and so learns at `head_lr`."""
        new = (key for key in self.layout if not is_within(key, [self.backbone_layer]))
        return list(dict.fromkeys(map(layer_of, new)))
