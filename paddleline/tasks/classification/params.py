"""The sections of params.yaml that this task fills in."""

from paddleline.deploy.params import ScopedExportParams
from paddleline.image_labels.params import ClassParams
from paddleline.labels.params import BaseReviewParams
from paddleline.tasks.classification.model.params import TrainParams
from paddleline.tasks.classification.search.params import HubNetwork, SearchParams
from paddleline.vision.images.params import PreprocessParams


class ReviewParams(BaseReviewParams):
    network: HubNetwork | None = None


SECTIONS = {
    "prepare": ClassParams,
    "preprocess": PreprocessParams,
    "search": SearchParams,
    "train": TrainParams,
    "review": ReviewParams,
    "export": ScopedExportParams,
}
