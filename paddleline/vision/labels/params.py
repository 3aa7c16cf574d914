"""How to read the labels of images."""

from typing import Literal

from pydantic import Field

from paddleline.labels.reading import FileParams, LabelParams, Name


class TableParams(FileParams):
    image_column: Name | None = None
    """The column that names the files: a heading, or a number from 1."""


class ReadingParams(TableParams, LabelParams):
    """For the labels of whole images."""

    layout: Literal["auto", "folders", "names", "table"] = "auto"
    """Where the labels are: in the names of folders, in those of files, or in a table."""
    class_level: int | None = Field(None, ge=1)
    """Which folder is the class, counted from 1 without the folders of splits."""
