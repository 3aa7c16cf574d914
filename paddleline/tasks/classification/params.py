"""The sections of params.yaml that this task fills in."""

from paddleline.tasks.classification.labels.params import PrepareParams
from paddleline.tasks.classification.model.params import TrainParams
from paddleline.tasks.classification.search.params import SearchParams
from paddleline.vision.images.params import PreprocessParams

SECTIONS = {
    "prepare": PrepareParams,
    "preprocess": PreprocessParams,
    "search": SearchParams,
    "train": TrainParams,
}
