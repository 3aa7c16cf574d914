"""The sections of params.yaml that this task fills in."""

from paddleline.tasks.segmentation.data.params import PreprocessParams
from paddleline.tasks.segmentation.labels.params import PrepareParams
from paddleline.tasks.segmentation.model.params import TrainParams
from paddleline.vision.search_params import ReviewParams, SearchParams

SECTIONS = {
    "prepare": PrepareParams,
    "preprocess": PreprocessParams,
    "search": SearchParams,
    "train": TrainParams,
    "review": ReviewParams,
}
