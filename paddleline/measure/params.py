"""The sections `benchmark` and `scaling`."""

from typing import Annotated, Literal

from pydantic import Field

from paddleline.config.section import Section

Count = Annotated[int, Field(ge=1, le=1024)]
# Where the clock starts: at a file's bytes, or at decoded pixels. Or it times the network alone.
LatencyOf = Literal["file", "array", "network"]


class BenchmarkParams(Section):
    runtimes: tuple[str, ...] | None = None
    """Those to time beside the bundle's own and onnxruntime. Null is all that are installed."""
    threads: Count = 1
    """The threads of the latency that is judged."""
    seconds: float = Field(1.0, gt=0, le=3600)
    """Time to spend on each variant's latency, and again on its throughput."""
    batch_sizes: tuple[Count, ...] = (1, 8)
    """The batch sizes at which throughput is measured."""
    thread_counts: tuple[Count, ...] | None = None
    """The same for threads. Null is `threads`, and all cores."""


class ScalingParams(Section):
    devices: Count | None = None
    """The most to try. Null is every GPU or, without one, every core."""
    seconds: float = Field(10, gt=0, le=3600)
    """Time to spend on each number of devices and each precision."""
