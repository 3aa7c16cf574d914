"""The `prepare` section, for boxes."""

from typing import Literal

from paddleline.labels.params import BasePrepareParams
from paddleline.labels.reading import ClassNames
from paddleline.vision.labels.params import TableParams

Layout = Literal[
    "auto",
    "coco",
    "voc",
    "yolo",
    "table",
    "label_studio",
    "cvat",
    "labelme",
    "create_ml",
    "keras",
    "jingling",
    "wider",
    "lines",
]


class PrepareParams(TableParams, BasePrepareParams):
    classes: ClassNames
    """All class names, in the order of the model's ids. Empty takes the data's."""
    layout: Layout = "auto"
    """The format of the label files."""
    box_format: Literal["auto", "xyxy", "xywh", "cxcywh"] = "auto"
    """What a table's four numbers are."""
    unlisted: Literal["auto", "background", "unlabelled"] = "auto"
    """What an image without a label file or a row is."""
