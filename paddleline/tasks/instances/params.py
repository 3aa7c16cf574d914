"""The sections of params.yaml that this task fills in."""

from paddleline.image_labels.params import MaskParams
from paddleline.tasks.detection import params as detection
from paddleline.tasks.instances.model.params import TrainParams
from paddleline.vision.search_params import SearchParams

SECTIONS = detection.SECTIONS | {
    "prepare": MaskParams,
    "search": SearchParams,
    "train": TrainParams,
}
