"""The `search` and `review` sections, for the tasks whose networks are backbones."""

from typing import ClassVar

from pydantic import Field

from paddleline.labels.params import BaseReviewParams
from paddleline.search.params import BaseSearchParams, Yardstick
from paddleline.vision.backbones.dense_params import USUAL_BACKBONE, BackboneName
from paddleline.vision.images.params import CellSide


class SearchParams(BaseSearchParams):
    yardstick: ClassVar[Yardstick] = Yardstick(USUAL_BACKBONE, None, "MobileNetV3-large")
    least_epochs: ClassVar[None] = None

    networks: list[BackboneName] = Field(default_factory=list, max_length=64)
    sizes: list[CellSide] = Field(default_factory=list, max_length=16)
    teacher: BackboneName | None = None


class ReviewParams(BaseReviewParams):
    network: BackboneName | None = None
