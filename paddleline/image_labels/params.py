"""The `prepare` section, for each kind of label that an image can have."""

from typing import Literal

from pydantic import Field

from paddleline.labels.params import BasePrepareParams
from paddleline.labels.reading import ClassNames, FileParams, LabelParams, Name
from paddleline.sources.filenames import Split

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

MASKS = "masks"  # the layout in which they are image files


class TableParams(FileParams):
    image_column: Name | None = None
    """The column that names the files: a heading, or a number from 1."""


class ReadingParams(TableParams, LabelParams):
    """For the labels of whole images."""

    layout: Literal["auto", "folders", "names", "table"] = "auto"
    """Where the labels are: in the names of folders, in those of files, or in a table."""
    class_level: int | None = Field(None, ge=1)
    """Which folder is the class, counted from 1 without the folders of splits."""


class ClassParams(ReadingParams, BasePrepareParams):
    classes: ClassNames
    """All class names, in the order of the model's outputs. Empty takes the data's."""
    lists: dict[Split, str] = Field(default_factory=dict)
    """Label files whose names do not give their split, as in `{train: a.txt, val: b.txt}`."""


class BoxParams(TableParams, BasePrepareParams):
    classes: ClassNames
    """All class names, in the order of the model's ids. Empty takes the data's."""
    layout: Layout = "auto"
    """The format of the label files."""
    box_format: Literal["auto", "xyxy", "xywh", "cxcywh"] = "auto"
    """What a table's four numbers are."""
    unlisted: Literal["auto", "background", "unlabelled"] = "auto"
    """What an image without a label file or a row is."""


class MaskParams(TableParams, BasePrepareParams):
    classes: ClassNames
    """All class names, in the order of the model's ids. Empty takes the data's."""
    layout: Literal[
        "auto", "masks", "coco", "yolo", "label_studio", "cvat", "labelme", "jingling"
    ] = "auto"
    """`masks` for image files, or the format of the outlines."""
    unlisted: Literal["auto", "background", "unlabelled"] = "auto"
    """What an image without a mask is."""

    def for_objects(self) -> BoxParams:
        """For the readers of labelling tools' files. The classes are settled later."""
        own = {key: getattr(self, key) for key in MaskParams.model_fields}
        return BoxParams(**own | {"classes": [], "layout": self.layout.replace(MASKS, "auto")})
