"""Which published weights a network starts from. It needs no Paddle."""

import re
from pathlib import Path

from pydantic import field_validator

from paddleline.config.section import Section


class PretrainedParams(Section):
    pretrained: bool | str | None = None
    """A Hugging Face name, true for the network's own weights, or false for none. Null takes
    them for a network with timm's name, and for the backbones of boxes, masks and clips."""
    use_ssld: bool = False
    """Take PaddleClas's distilled weights."""

    @field_validator("pretrained")
    @classmethod
    def _names_a_hub_model(cls, name: bool | str | None) -> bool | str | None:
        if isinstance(name, str) and (
            Path(name).exists() or not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*(@\w[\w.-]*)?", name)
        ):
            raise ValueError(
                "must be true, or a Hugging Face name such as timm/resnet18.a1_in1k. "
                "Local weights go in `weights`, where changes to them are tracked"
            )
        return name


def refused_by_backbone(model: str) -> dict[str, str]:
    """Of `export.formats`, with the reasons. Both families normalize by layer."""
    if not re.search("convnext|dinov2|vit_|deit", model, re.IGNORECASE):
        return {}
    return {"paddle_lite": f"its converter crashes on {model}. Remove one of the two"}
