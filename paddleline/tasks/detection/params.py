"""The sections of params.yaml that this task fills in."""

from typing import Annotated

from pydantic import AfterValidator, Field

from paddleline.image_labels.params import BoxParams
from paddleline.tasks.detection.data.params import PreprocessParams
from paddleline.tasks.detection.model.params import TrainParams
from paddleline.tasks.detection.model.published import FAMILY, PUBLISHED
from paddleline.vision import search_params
from paddleline.vision.backbones.dense_params import LIGHT, exact_backbone
from paddleline.vision.search_params import ReviewParams


def _candidate(name: str) -> str:
    return name if name in PUBLISHED else exact_backbone(name)


class SearchParams(search_params.SearchParams):
    networks: list[Annotated[str, AfterValidator(_candidate)]] = Field(
        default_factory=list, max_length=64
    )

    def family_of(self, network: str) -> str:
        return FAMILY if network in PUBLISHED else LIGHT


SECTIONS = {
    "prepare": BoxParams,
    "preprocess": PreprocessParams,
    "search": SearchParams,
    "train": TrainParams,
    "review": ReviewParams,
}
