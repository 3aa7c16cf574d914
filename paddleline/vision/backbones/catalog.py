"""The architectures under PaddleClas's and timm's names. No Paddle, so params check quickly."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple

from paddleline.models.own_code import import_path


class Architecture(NamedTuple):
    family: str
    options: dict[str, Any]  # the arguments that make it from its family
    size: int = 224  # the image size at which its figures are published


Named = Iterator[tuple[str, Architecture]]


def _resnets() -> Named:
    def resnet(depth: int, **options: Any) -> Architecture:
        return Architecture("resnet", {"depth": depth, **options})

    vc = {"stem": (32, 32, 64), "projection": True}
    vd = {**vc, "pooled_shortcuts": True}
    wide_stem = {"stem": (64, 64, 128)}
    yield "ResNet8", Architecture("small_resnet", {}, 32)
    for depth in (18, 34, 50, 101, 152):
        yield f"ResNet{depth}", resnet(depth)
        yield f"ResNet{depth}_vc", resnet(depth, **vc)
        yield f"ResNet{depth}_vd", resnet(depth, **vd)
    yield "ResNet200_vd", resnet(200, **vd)
    yield "ResNet50_last_stage_stride1", resnet(50, last_stride=1)
    for depth in (50, 101, 152):
        for groups in (32, 64):
            yield f"ResNeXt{depth}_{groups}x4d", resnet(depth, groups=groups)
            yield f"ResNeXt{depth}_vd_{groups}x4d", resnet(depth, groups=groups, **vd)
    for depth in (18, 34, 50):
        yield f"SE_ResNet{depth}_vd", resnet(depth, se=True, **vd)
    for depth in (50, 101):
        yield f"SE_ResNeXt{depth}_32x4d", resnet(depth, se=True, groups=32)
    yield "SE_ResNeXt152_64x4d", resnet(152, se=True, groups=64, **wide_stem)
    yield "SE_ResNeXt50_vd_32x4d", resnet(50, se=True, groups=32, **vd | wide_stem)
    yield "SENet154_vd", resnet(152, se=True, groups=64, **vd | wide_stem)


def _mobile() -> Named:
    def widths(name: str, family: str, *scales: float, **options: Any) -> Named:
        for scale in scales:
            if scale == 1 and name in ("MobileNetV1", "MobileNetV2"):
                suffix = ""
            else:
                suffix = f"_x{float(scale)}".replace(".", "_")
            yield name + suffix, Architecture(family, {"scale": scale, **options})

    yield from widths("MobileNetV1", "mobilenet_v1", 0.25, 0.5, 0.75, 1)
    yield from widths("MobileNetV2", "mobilenet_v2", 0.25, 0.5, 0.75, 1, 1.5, 2)
    for kind in ("small", "large"):
        scales = 0.35, 0.5, 0.75, 1, 1.25
        yield from widths(f"MobileNetV3_{kind}", "mobilenet_v3", *scales, kind=kind)
    yield from widths("PPLCNet", "pplcnet", 0.25, 0.35, 0.5, 0.75, 1, 1.5, 2, 2.5)
    yield from widths("ShuffleNetV2", "shufflenet_v2", 0.25, 0.33, 0.5, 1, 1.5, 2)
    yield "ShuffleNetV2_swish", Architecture("shufflenet_v2", {"scale": 1, "swish": True})


def _transformers() -> Named:
    # PaddleClas's small ViT is timm's early one: as wide as base, and shallower.
    small = {"width": 768, "depth": 8, "heads": 8, "mlp_ratio": 3, "qkv_bias": False}
    small_scales = {"qk_scale": 768**-0.5, "epsilon": 1e-5}
    yield "ViT_small_patch16_224", Architecture("vit", {"patch": 16, **small, **small_scales})
    for name, width, depth in (("base", 768, 12), ("large", 1024, 24)):
        for patch, size in ((16, 224), (16, 384), (32, 384)):
            options = {"patch": patch, "width": width, "depth": depth, "heads": width // 64}
            yield f"ViT_{name}_patch{patch}_{size}", Architecture("vit", options, size)
    dino = {"patch": 14, "width": 384, "depth": 12, "heads": 6, "layer_scale": True}
    yield "DINOv2_small", Architecture("vit", dino)


def _v3(kind: str, scale: float) -> Architecture:
    return Architecture("timm_mobilenet_v3", {"kind": kind, "scale": scale})


def _efficientnet(scale: float, depth: float, size: int) -> Architecture:
    return Architecture("efficientnet", {"scale": scale, "depth": depth}, size)


def _convnext(width: int, *depths: int) -> Architecture:
    return Architecture("convnext", {"width": width, "depths": depths})


# A network's name in timm, then the tag of its usual weights.
_FROM_TIMM = {
    "mobilenetv2_050.lamb_in1k": Architecture("timm_mobilenet_v2", {"scale": 0.5}),
    "mobilenetv2_100.ra_in1k": Architecture("timm_mobilenet_v2", {"scale": 1}),
    "mobilenetv2_140.ra_in1k": Architecture("timm_mobilenet_v2", {"scale": 1.4}),
    "mobilenetv3_small_050.lamb_in1k": _v3("small", 0.5),
    "mobilenetv3_small_075.lamb_in1k": _v3("small", 0.75),
    "mobilenetv3_small_100.lamb_in1k": _v3("small", 1),
    "mobilenetv3_large_100.ra_in1k": _v3("large", 1),
    "mobilenetv4_conv_small.e2400_r224_in1k": Architecture("mobilenet_v4", {"kind": "small"}),
    "mobilenetv4_conv_medium.e500_r256_in1k": Architecture("mobilenet_v4", {"kind": "medium"}, 256),
    "lcnet_050.ra2_in1k": Architecture("lcnet", {"scale": 0.5}),
    "lcnet_075.ra2_in1k": Architecture("lcnet", {"scale": 0.75}),
    "lcnet_100.ra2_in1k": Architecture("lcnet", {"scale": 1}),
    "efficientnet_b0.ra_in1k": _efficientnet(1, 1, 224),
    "efficientnet_b1.ft_in1k": _efficientnet(1, 1.1, 224),
    "efficientnet_b2.ra_in1k": _efficientnet(1.1, 1.2, 256),
    "efficientnet_b3.ra2_in1k": _efficientnet(1.2, 1.4, 288),
    "efficientnet_lite0.ra_in1k": Architecture("efficientnet", {"lite": True}),
    "convnext_atto.d2_in1k": _convnext(40, 2, 2, 6, 2),
    "convnext_femto.d1_in1k": _convnext(48, 2, 2, 6, 2),
    "convnext_pico.d1_in1k": _convnext(64, 2, 2, 6, 2),
    "convnext_nano.in12k_ft_in1k": _convnext(80, 2, 2, 8, 2),
    "convnext_tiny.fb_in22k_ft_in1k": _convnext(96, 3, 3, 9, 3),
}
_TIMMS = {weights.partition(".")[0]: own for weights, own in _FROM_TIMM.items()}
# Each lacks the last layers of the network that it names here, and starts from that one's weights.
TRIMMED = {
    f"{whole}_trimmed": whole
    for whole in ("mobilenetv3_large_100", "mobilenetv4_conv_small", "efficientnet_lite0")
}
# These start from their weights unless told otherwise.
TIMM_WEIGHTS = {weights.partition(".")[0]: f"timm/{weights}" for weights in _FROM_TIMM}
TIMM_WEIGHTS |= {name: TIMM_WEIGHTS[whole] for name, whole in TRIMMED.items()}
# All that have usual weights on the Hugging Face hub. The rest have only PaddleClas's.
HUB_WEIGHTS = TIMM_WEIGHTS | {
    **{f"ResNet{depth}": f"timm/resnet{depth}.a1_in1k" for depth in (18, 34, 50, 101, 152)},
    "DINOv2_small": "facebook/dinov2-small",
}

CATALOG: dict[str, Architecture] = {
    **dict(_resnets()),
    "SprintNet": Architecture("sprint", {}, 32),
    **dict(_mobile()),
    **{f"VGG{depth}": Architecture("vgg", {"depth": depth}) for depth in (11, 13, 16, 19)},
    "GoogLeNet": Architecture("googlenet", {}),
    "InceptionV3": Architecture("inception_v3", {}, 299),
    "InceptionV4": Architecture("inception_v4", {}, 299),
    **dict(_transformers()),
    **_TIMMS,
    **{
        name: _TIMMS[whole]._replace(options=_TIMMS[whole].options | {"trimmed": True})
        for name, whole in TRIMMED.items()
    },
}


_UNPUBLISHED = ("ResNet8", "SprintNet", *(f"ResNet{depth}_vc" for depth in (18, 34, 101, 152)))
# Those that PaddleClas has distilled weights of.
SSLD = """ResNet34_vd ResNet50_vd ResNet101_vd MobileNetV1 MobileNetV2 MobileNetV3_small_x0_35
    MobileNetV3_small_x1_0 MobileNetV3_large_x1_0 PPLCNet_x0_25 PPLCNet_x0_5 PPLCNet_x1_0
    PPLCNet_x2_5""".split()


def has_published_weights(name: str) -> bool:
    return name in CATALOG and name not in _UNPUBLISHED


def canonical_name(name: str) -> str:
    """The catalog's spelling of a name in any letter case. An import path stays as it is."""
    spellings = {known.lower(): known for known in CATALOG}
    if name.lower() in spellings:
        return spellings[name.lower()]
    if import_path(name):
        return name
    nearest = get_close_matches(name.lower(), spellings, n=1, cutoff=0)[0]
    raise ValueError(f"is not a known model. Did you mean {spellings[nearest]}?")
