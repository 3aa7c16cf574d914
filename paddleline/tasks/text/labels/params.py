"""The `prepare` section, for text."""

from typing import Literal

from paddleline.labels.params import BasePrepareParams, SplitParams
from paddleline.labels.reading import ClassNames, FileParams, LabelParams, Name


class WrittenParams(FileParams, BasePrepareParams):
    """What every task with texts reads."""

    classes: ClassNames
    text_column: Name | None = None
    splits: SplitParams = SplitParams(val_share=0.1)


class PrepareParams(LabelParams, WrittenParams):
    layout: Literal["auto", "table", "lines", "fasttext", "folders"] = "auto"
