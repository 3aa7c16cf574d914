"""The `prepare` section, for labelled images."""

from pydantic import Field

from paddleline.labels.params import BasePrepareParams
from paddleline.labels.reading import ClassNames
from paddleline.sources.filenames import Split
from paddleline.vision.labels.params import ReadingParams


class PrepareParams(ReadingParams, BasePrepareParams):
    classes: ClassNames
    """All class names, in the order of the model's outputs. Empty takes the data's."""
    lists: dict[Split, str] = Field(default_factory=dict)
    """Label files whose names do not give their split, as in `{train: a.txt, val: b.txt}`."""
