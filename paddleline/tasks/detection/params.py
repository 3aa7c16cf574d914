"""The sections of params.yaml that this task fills in."""

from paddleline.tasks.detection.data.params import PreprocessParams
from paddleline.tasks.detection.labels.params import PrepareParams
from paddleline.tasks.detection.model.params import TrainParams
from paddleline.tasks.detection.search.params import SearchParams

SECTIONS = {
    "prepare": PrepareParams,
    "preprocess": PreprocessParams,
    "search": SearchParams,
    "train": TrainParams,
}
