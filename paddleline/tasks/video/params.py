"""The sections of params.yaml that this task fills in."""

from pydantic import Field

from paddleline.image_labels.params import ClassParams
from paddleline.search.params import BaseSearchParams
from paddleline.tasks.video.data.params import Frames, PreprocessParams
from paddleline.tasks.video.model.params import TrainParams
from paddleline.vision.backbones.dense_params import BackboneName


class SearchParams(BaseSearchParams):
    networks: list[BackboneName] = Field(default_factory=list, max_length=64)
    sizes: list[Frames] = Field(default_factory=list, max_length=16)
    teacher: BackboneName | None = None


SECTIONS = {
    "prepare": ClassParams,
    "preprocess": PreprocessParams,
    "search": SearchParams,
    "train": TrainParams,
}
