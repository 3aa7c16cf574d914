"""The `report` section: the goal that the search aims at, and that the verdict holds to."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from paddleline.config.section import Section, Share
from paddleline.measure.params import LatencyOf

ClassName = Annotated[str, Field(coerce_numbers_to_str=True)]  # YAML reads a class 7 as a number


class ReportParams(Section):
    goal: Literal["fastest", "most_accurate"] = "fastest"
    max_drop: Share = 0.01
    against: Literal["base", "best"] = "base"
    latency_of: LatencyOf = "file"
    max_latency_ms: PositiveFloat | None = None
    max_size_mb: PositiveFloat | None = None
    min_accuracy: Share | None = None
    min_recall: dict[ClassName, Share] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.goal == "most_accurate" and not (self.max_latency_ms or self.max_size_mb):
            raise ValueError(
                "has the goal most_accurate, so it needs max_latency_ms or max_size_mb"
            )
        return self
