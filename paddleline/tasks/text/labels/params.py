"""The `prepare` section, for text."""

from typing import Literal

from paddleline.labels.params import BasePrepareParams, SplitParams
from paddleline.labels.reading import ClassNames, FileParams, LabelParams, Name


class WrittenParams(FileParams, BasePrepareParams):
    """What every task with texts reads."""

    classes: ClassNames
    """All class names, in the order of the model's outputs. Empty takes the data's."""
    text_column: Name | None = None
    """A heading, a JSON key or a number from 1. Write a pair's two as `[2, 3]`."""
    splits: SplitParams = SplitParams(val_share=0.1)


class PrepareParams(LabelParams, WrittenParams):
    layout: Literal["auto", "table", "lines", "fasttext", "folders"] = "auto"
    """The format of the data. In `lines`, each line has a label and then its text."""
