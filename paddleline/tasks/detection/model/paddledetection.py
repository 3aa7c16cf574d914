"""Converts the weights of PaddleDetection's PP-PicoDet to Paddleline's names."""

import re
from dataclasses import replace

from paddleline.errors import UserError
from paddleline.tasks.detection.data.part import DetectorInfo
from paddleline.tasks.detection.model.detector import Detector
from paddleline.tasks.detection.model.published import COCO_CLASSES
from paddleline.vision.backbones.translate import from_paddleclas
from paddleline.vision.backbones.weight_files import WeightFile

_FIRST_LOGITS = "head.head_cls0.bias"
_BACKBONE = "stack.backbone."
_RENAMES = {
    r"^neck\.conv_t\.convs": "neck.lateral",
    r"^neck\.top_down_blocks": "neck.after_descent",
    r"^neck\.downsamples": "neck.ascent",
    r"^neck\.bottom_up_blocks": "neck.after_ascent",
    r"^neck\.first_top_conv": "neck.top_of_input",
    r"^neck\.second_top_conv": "neck.top_of_output",
    r"^head\.conv_feat\.cls_conv_(dw|pw)(\d)\.(\d)": r"head.levels.\2.tower.\3.\1_conv",
    r"^head\.conv_feat\.se\.(\d)\.fc": r"head.levels.\1.gate",
    r"^head\.conv_feat\.se\.(\d)\.conv": r"head.levels.\1.mix",
    r"^head\.cls_align\.(\d)": r"head.levels.\1.alignment",
    r"^head\.head_cls(\d)": r"head.logits.convs.\1",
    r"^head\.head_reg(\d)": r"head.offsets.convs.\1",
    # We number the parts of a separable convolution, and those of a convolution with its norm.
    r"\.dw_conv\.": ".0.",
    r"\.pw_conv\.": ".1.",
    r"\.dwconv\.": ".0.0.",
    r"\.bn1\.": ".0.1.",
    r"\.pwconv\.": ".1.0.",
    r"\.bn2\.": ".1.1.",
    r"\.conv\.": ".0.",
    r"\.(bn|norm)\.": ".1.",
}


def is_a_picodet(file: WeightFile) -> bool:
    return _FIRST_LOGITS in file.tensors


def as_our_own(file: WeightFile, info: DetectorInfo) -> WeightFile:
    """As if an earlier run had trained it. It names no classes: 80 are taken for COCO's."""
    count = len(file.tensors[_FIRST_LOGITS])
    classes = COCO_CLASSES if count == len(COCO_CLASSES) else [f"#{id_}" for id_ in range(count)]
    options = Detector.suited_options(info.architecture) | info.options
    own = {"classes": classes, "options": options, "pretrained": file.revision}
    info = info.model_copy(update=own)
    layout = Detector(info).layout
    backbone = {
        key[len("backbone.") :]: own
        for key, own in file.tensors.items()
        if key.startswith("backbone.")
    }
    of_backbone = {key: shape for key, shape in layout.items() if key.startswith(_BACKBONE)}
    tensors = {f"stack.{_renamed(key)}": own for key, own in file.tensors.items()}
    tensors |= from_paddleclas(backbone, of_backbone)
    for key, shape in layout.items():
        if key not in tensors or tensors[key].shape != shape:
            raise UserError(
                f"{file.name} does not fit {info.architecture}, at {key}. Is `model` right?"
            )
    return replace(
        file, origin="paddleline", tensors={key: tensors[key] for key in layout}, info=info
    )


def _renamed(key: str) -> str:
    for pattern, replacement in _RENAMES.items():
        key = re.sub(pattern, replacement, key)
    return key
