"""The `export` section."""

from typing import Literal

from pydantic import Field

from paddleline.config.section import Section
from paddleline.models.cpu_runtimes import CpuRuntime

Format = Literal["with_resize", "triton", "ort", "ncnn", "paddle_lite"]


class ExportParams(Section):
    precision: float | None = Field(None, gt=0, le=1)
    runtime: Literal["auto", CpuRuntime] = "auto"
    formats: tuple[Format, ...] = ()
