"""The `search` section, for classifiers."""

from typing import Annotated, ClassVar

from pydantic import AfterValidator, Field

from paddleline.search.params import BaseSearchParams, Yardstick
from paddleline.vision.backbones.catalog import HUB_WEIGHTS, canonical_name


def _has_hub_weights(name: str) -> str:
    if canonical_name(name) not in HUB_WEIGHTS:
        raise ValueError("has no weights on the Hugging Face hub. See `paddleline models`")
    return canonical_name(name)


HubNetwork = Annotated[str, AfterValidator(_has_hub_weights)]


def _is_a_candidate(name: str) -> str:
    exact = _has_hub_weights(name)
    if exact != name:  # DVC makes a folder's name of it
        raise ValueError(f"must be written {exact}")
    return name


class SearchParams(BaseSearchParams):
    yardstick: ClassVar[Yardstick] = Yardstick(
        "mobilenetv3_large_100", 160, "MobileNetV3-large at 160 px"
    )
    has_linear_probes: ClassVar[bool] = True

    networks: list[Annotated[str, AfterValidator(_is_a_candidate)]] = Field(
        default_factory=list, max_length=64
    )
    sizes: list[Annotated[int, Field(ge=32, le=1024)]] = Field(
        default_factory=lambda: [96, 128, 160, 192], min_length=1, max_length=16
    )
    teacher: HubNetwork | None = "convnext_tiny"
