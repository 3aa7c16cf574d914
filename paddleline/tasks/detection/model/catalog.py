"""A detector is named by its family and its backbone, as in `retinanet-ResNet18`. No Paddle."""

from typing import NamedTuple

from paddleline.vision.backbones.catalog import CATALOG, canonical_name

USUAL_BACKBONE = "mobilenetv3_large_100"
DEFAULT_FAMILY = "light"
FAMILIES = (DEFAULT_FAMILY, "picodet", "retinanet", "yolov3", "ssd", "faster_rcnn")
# The others have no maps at strides of 8, 16 and 32.
_BACKBONES = """convnext efficientnet lcnet mobilenet_v1 mobilenet_v2 mobilenet_v3 mobilenet_v4
    pplcnet resnet shufflenet_v2 timm_mobilenet_v2 timm_mobilenet_v3""".split()


class Architecture(NamedTuple):
    family: str
    backbone: str

    def __str__(self) -> str:
        return f"{self.family}-{self.backbone}"


def architecture(name: str) -> Architecture:
    """Either half may be left out. Raises ValueError."""
    family, dash, backbone = name.partition("-")
    family = family.lower()
    if family not in FAMILIES:
        if dash or family not in map(str.lower, CATALOG):
            raise ValueError(f"must be one of {', '.join(FAMILIES)}, or as in ssd-ResNet18")
        family, backbone = DEFAULT_FAMILY, name
    return Architecture(family, backbone_named(backbone or USUAL_BACKBONE))


def backbone_named(name: str) -> str:
    exact = canonical_name(name)
    entry = CATALOG.get(exact)
    if not entry or entry.family not in _BACKBONES or "last_stride" in entry.options:
        raise ValueError(f"names {exact}, which lacks the feature maps that a detector reads")
    return exact
