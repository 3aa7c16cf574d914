"""The `report` section: the goal that the search aims at, and that the verdict holds to."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from paddleline.config.section import Section, Share
from paddleline.measure.params import LatencyOf

ClassName = Annotated[str, Field(coerce_numbers_to_str=True)]  # YAML reads a class 7 as a number


class ReportParams(Section):
    """The goal by which a variant is recommended."""

    goal: Literal["fastest", "most_accurate"] = "fastest"
    """`fastest` within max_drop, or `most_accurate` within the limits."""
    max_drop: NonNegativeFloat = 0.01
    """How much worse the recommended variant may score on val, in the metric's unit."""
    against: Literal["base", "best"] = "base"
    """What max_drop is counted from: base, or the most accurate variant."""
    latency_of: LatencyOf = "file"
    """Where the clock starts: at a file's bytes, decoded pixels or the network's input."""
    max_latency_ms: PositiveFloat | None = None
    """The most that one answer may take."""
    max_size_mb: PositiveFloat | None = None
    """The most that the model's file may weigh."""
    min_accuracy: NonNegativeFloat | None = None
    """The worst score on val that will do."""
    min_recall: dict[ClassName, Share] = Field(default_factory=dict)
    """The least recall of some classes, as in `{crack: 0.95}`."""

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.goal == "most_accurate" and not (self.max_latency_ms or self.max_size_mb):
            raise ValueError(
                "has the goal most_accurate, so it needs max_latency_ms or max_size_mb"
            )
        return self
