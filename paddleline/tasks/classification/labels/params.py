"""The `prepare` section, for labelled images."""

from collections import Counter

from pydantic import Field, field_validator

from paddleline.labels.params import BasePrepareParams
from paddleline.sources.filenames import Split
from paddleline.vision.labels.params import Name, ReadingParams


class PrepareParams(ReadingParams, BasePrepareParams):
    classes: list[Name] = Field(default_factory=list)
    lists: dict[Split, str] = Field(default_factory=dict)

    @field_validator("classes")
    @classmethod
    def _differ(cls, classes: list[str]) -> list[str]:
        for name, count in Counter(classes).items():
            if count > 1:
                raise ValueError(f"has {name} more than once")
        return classes
