"""The `export` section."""

from typing import Literal

from pydantic import Field

from paddleline.config.section import Section

Format = Literal["with_resize", "triton", "ort", "ncnn", "paddle_lite"]


class ExportParams(Section):
    precision: float | None = Field(None, gt=0, le=1)
    formats: tuple[Format, ...] = ()
