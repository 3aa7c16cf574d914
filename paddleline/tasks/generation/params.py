"""The sections of params.yaml that this task fills in."""

from paddleline.image_labels.params import ClassParams
from paddleline.tasks.generation.data.params import PreprocessParams
from paddleline.tasks.generation.model.params import TrainParams

SECTIONS = {"prepare": ClassParams, "preprocess": PreprocessParams, "train": TrainParams}
