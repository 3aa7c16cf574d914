from typing import Literal, Self

from pydantic import PositiveFloat, model_validator

from paddleline.config.section import Section, Share


class ReportParams(Section):
    goal: Literal["fastest", "most_accurate"] = "fastest"
    max_drop: Share = 0.01
    max_latency_ms: PositiveFloat | None = None
    max_size_mb: PositiveFloat | None = None

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.goal == "most_accurate" and not (self.max_latency_ms or self.max_size_mb):
            raise ValueError(
                "has the goal most_accurate, so it needs max_latency_ms or max_size_mb"
            )
        return self
