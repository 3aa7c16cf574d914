"""The `search` and `review` sections, for the tasks whose networks are backbones."""

from pydantic import Field

from paddleline.labels.review import BaseReviewParams
from paddleline.search.params import BaseSearchParams
from paddleline.vision.backbones.dense_names import BackboneName
from paddleline.vision.images.cells import CellSide


class SearchParams(BaseSearchParams):
    networks: list[BackboneName] = Field(default_factory=list, max_length=64)
    sizes: list[CellSide] = Field(default_factory=list, max_length=16)
    teacher: None = None


class ReviewParams(BaseReviewParams):
    network: BackboneName | None = None
