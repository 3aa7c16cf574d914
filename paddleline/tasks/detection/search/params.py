"""The `search` section, for detectors."""

from typing import Annotated

from pydantic import AfterValidator, Field

from paddleline.search.params import BaseSearchParams
from paddleline.tasks.detection import STRIDE
from paddleline.tasks.detection.model.catalog import backbone_named


def _is_a_backbone(name: str) -> str:
    if backbone_named(name) != name:  # DVC makes a folder's name of it
        raise ValueError(f"must be written {backbone_named(name)}")
    return name


class SearchParams(BaseSearchParams):
    networks: list[Annotated[str, AfterValidator(_is_a_backbone)]] = Field(
        default_factory=list, max_length=64
    )
    sizes: list[Annotated[int, Field(ge=2 * STRIDE, multiple_of=STRIDE)]] = Field(
        default_factory=list, max_length=16
    )
    teacher: None = None
