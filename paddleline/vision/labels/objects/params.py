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
    layout: Layout = "auto"
    box_format: Literal["auto", "xyxy", "xywh", "cxcywh"] = "auto"
    unlisted: Literal["auto", "background", "unlabelled"] = "auto"
