"""The `export` section."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from paddleline.config.section import NO_INPUT, InputPath, Section, given
from paddleline.models.cpu_runtimes import CpuRuntime

Format = Literal["with_resize", "triton", "ort", "ncnn", "paddle_lite", "fp16"]
FLOAT_ONLY = ("ncnn", "paddle_lite", "fp16")  # the first two have INT8 schemes of their own


class ExportParams(Section):
    has_scope: ClassVar[bool] = False  # whether the task can tell what is unlike train's samples

    precision: float | None = Field(None, gt=0, le=1)
    """Mark answers as unsure, so that this share of the others is right on val."""
    unsure: float | None = Field(None, gt=0, le=0.5)
    """Mark samples that are unlike train's as unsure, at the cost of this share of val."""
    out_of_scope: InputPath = NO_INPUT
    """Unlabelled examples of what `unsure` should catch."""
    runtime: Literal["auto", CpuRuntime] = "auto"
    """`auto` is the fastest that keeps the accuracy."""
    formats: tuple[Format, ...] = ()
    """Further formats, beside ONNX and Paddle Inference."""

    @model_validator(mode="after")
    def _can_be_unsure(self) -> Self:
        if given(self.out_of_scope) and not self.unsure:
            raise ValueError("has out_of_scope examples, so it needs a share in `unsure`")
        if self.unsure and not self.has_scope:
            raise ValueError("has `unsure`, which is only for classes of images and of texts")
        lacking = [name for name in ("ncnn", "paddle_lite") if name in self.formats]
        if self.unsure and lacking:
            raise ValueError(f"has `unsure`, which the format {lacking[0]} cannot tell")
        return self


class ScopedExportParams(ExportParams):
    has_scope: ClassVar[bool] = True
