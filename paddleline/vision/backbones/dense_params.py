"""What the params for boxes, masks and clips share. A model is named as `family-backbone`."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, NamedTuple, Self

from pydantic import AfterValidator

from paddleline.training.params import BaseFitParams, BaseTrainParams, TaughtFitParams
from paddleline.vision.backbones.catalog import CATALOG, canonical_name
from paddleline.vision.backbones.params import PretrainedParams, refused_by_backbone

LIGHT = "light"  # each task's default family, and the one that the search is over
USUAL_BACKBONE = "mobilenetv3_large_100"
USUAL_MODEL = f"{LIGHT}-{USUAL_BACKBONE}"
# The others have no maps at strides of 8, 16 and 32.
_BACKBONES = """convnext efficientnet lcnet mobilenet_v1 mobilenet_v2 mobilenet_v3 mobilenet_v4
    pplcnet resnet shufflenet_v2 timm_mobilenet_v2 timm_mobilenet_v3""".split()


class Architecture(NamedTuple):
    family: str
    backbone: str

    def __str__(self) -> str:
        return f"{self.family}-{self.backbone}"


def architecture_among(families: Sequence[str], name: str) -> Architecture:
    """Either half may be left out: the first family is the default. Raises ValueError."""
    family, dash, backbone = name.partition("-")
    family = family.lower()
    if family not in families:
        if dash or family not in map(str.lower, CATALOG):
            example = Architecture(families[-1], "ResNet18")
            raise ValueError(f"must be one of {', '.join(families)}, or as in {example}")
        family, backbone = families[0], name
    return Architecture(family, backbone_named(backbone or USUAL_BACKBONE))


def of_families(families: Sequence[str]) -> AfterValidator:
    """For a field of params, which then holds the whole name."""
    return AfterValidator(lambda name: str(architecture_among(families, name)))


def backbone_named(name: str) -> str:
    exact = canonical_name(name)
    entry = CATALOG.get(exact)
    if not entry or entry.family not in _BACKBONES or "last_stride" in entry.options:
        raise ValueError(f"names {exact}, which lacks feature maps at strides of 8, 16 and 32")
    return exact


def exact_backbone(name: str) -> str:
    if backbone_named(name) != name:  # DVC makes a folder's name of it
        raise ValueError(f"must be written {backbone_named(name)}")
    return name


BackboneName = Annotated[str, AfterValidator(exact_backbone)]


class DenseFitParams(TaughtFitParams):
    kept_for_int8: ClassVar[set[str]] = {*BaseFitParams.kept_for_int8, "augment"}


class DenseTrainParams(PretrainedParams, BaseTrainParams):
    chosen_by_search: ClassVar[tuple[str, ...]] = ("model", "weights", "code", "pretrained")

    def refused_formats(self) -> dict[str, str]:
        return refused_by_backbone(self.model) | super().refused_formats()

    def with_network(self, network: str) -> Self:
        if "-" in network:  # a whole model's name
            return super().with_network(network)
        family = self.model.partition("-")[0]  # the task's default, as the search requires
        return super().with_network(str(Architecture(family, backbone_named(network))))
