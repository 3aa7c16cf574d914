"""The sections `benchmark` and `scaling`."""

from typing import Annotated, Literal

from pydantic import Field

from paddleline.config.section import Section

Count = Annotated[int, Field(ge=1, le=1024)]
# Where the clock starts: at a file's bytes, or at decoded pixels. Or it times the network alone.
LatencyOf = Literal["file", "array", "network"]


class BenchmarkParams(Section):
    runtimes: tuple[str, ...] | None = None
    threads: Count = 1
    seconds: float = Field(1.0, gt=0, le=3600)
    batch_sizes: tuple[Count, ...] = (1, 8)
    thread_counts: tuple[Count, ...] | None = None


class ScalingParams(Section):
    devices: Count | None = None
    seconds: float = Field(10, gt=0, le=3600)
