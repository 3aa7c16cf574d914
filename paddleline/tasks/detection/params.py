"""The sections of params.yaml that this task fills in."""

from paddleline.tasks.detection.data.params import PreprocessParams
from paddleline.tasks.detection.model.params import TrainParams
from paddleline.vision.labels.objects.params import PrepareParams
from paddleline.vision.search_params import ReviewParams, SearchParams

SECTIONS = {
    "prepare": PrepareParams,
    "preprocess": PreprocessParams,
    "search": SearchParams,
    "train": TrainParams,
    "review": ReviewParams,
}
