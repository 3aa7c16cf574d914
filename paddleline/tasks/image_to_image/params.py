"""The sections of params.yaml that this task fills in."""

from paddleline.tasks.image_to_image.data.params import PreprocessParams
from paddleline.tasks.image_to_image.labels.params import PrepareParams
from paddleline.tasks.image_to_image.model.params import TrainParams

SECTIONS = {"prepare": PrepareParams, "preprocess": PreprocessParams, "train": TrainParams}
