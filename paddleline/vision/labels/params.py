"""How to read the labels of images."""

from typing import Literal

from pydantic import Field

from paddleline.labels.reading import Character, FileParams, Name


class TableParams(FileParams):
    class_names: str | None = None
    image_column: Name | None = None


class ReadingParams(TableParams):
    """For the labels of whole images."""

    layout: Literal["auto", "folders", "names", "table"] = "auto"
    class_level: int | None = Field(None, ge=1)
    label_separator: Character | None = None
    multi_label: bool | None = None
