"""How to read the labels of images."""

from typing import Literal

from pydantic import Field

from paddleline.labels.reading import FileParams, LabelParams, Name


class TableParams(FileParams):
    image_column: Name | None = None


class ReadingParams(TableParams, LabelParams):
    """For the labels of whole images."""

    layout: Literal["auto", "folders", "names", "table"] = "auto"
    class_level: int | None = Field(None, ge=1)
