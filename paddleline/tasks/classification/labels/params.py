"""The `prepare` section, for labelled images."""

from pydantic import Field

from paddleline.labels.params import BasePrepareParams
from paddleline.labels.reading import ClassNames
from paddleline.sources.filenames import Split
from paddleline.vision.labels.params import ReadingParams


class PrepareParams(ReadingParams, BasePrepareParams):
    classes: ClassNames
    lists: dict[Split, str] = Field(default_factory=dict)
