"""The `prepare` section, for masks."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from paddleline.labels.params import BasePrepareParams
from paddleline.vision.labels.params import NONE, ClassNames, Name, TableParams

MASKS = "masks"  # the layout in which they are image files


class PrepareParams(TableParams, BasePrepareParams):
    classes: ClassNames
    layout: Literal["auto", "masks", "coco", "yolo", "label_studio", "cvat", "labelme"] = "auto"
    ignore: Annotated[Name, BeforeValidator(lambda own: NONE if own in (None, []) else own)] = (
        "auto"
    )
    unlisted: Literal["auto", "background", "unlabelled"] = "auto"
