import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from paddleline.config.fit import FitParams
from paddleline.config.section import NO_INPUT, InputPath, Section, given
from paddleline.models.catalog import canonical_name, has_published_weights
from paddleline.models.own_code import module_file

ModelName = Annotated[str, AfterValidator(canonical_name)]


class WeightParams(Section):
    """Where a model's first weights come from."""

    model_options: dict[str, Any] = Field(default_factory=dict)
    pretrained: bool | str | None = None
    use_ssld: bool = False
    weights: InputPath = NO_INPUT

    @field_validator("pretrained")
    @classmethod
    def _names_a_hub_model(cls, name: bool | str | None) -> bool | str | None:
        if isinstance(name, str) and (
            Path(name).exists() or not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name)
        ):
            raise ValueError(
                "must be true, or a Hugging Face name such as timm/resnet18.a1_in1k. "
                "Local weights go in `weights`, where changes to them are tracked"
            )
        return name

    @property
    def has_weights(self) -> bool:
        return bool(given(self.weights) or self.pretrained)


class TeacherParams(WeightParams):
    model: ModelName | None = None  # an earlier run knows its own

    @model_validator(mode="after")
    def _has_learned(self) -> Self:
        if self.model and not self.has_weights:
            raise ValueError("needs `weights` or `pretrained`, or it has nothing to teach")
        if self.pretrained and not self.model:
            raise ValueError("needs the `model` that its pretrained weights belong to")
        return self


class TrainParams(FitParams, WeightParams):
    model: ModelName = "ResNet8"
    code: InputPath = NO_INPUT
    task: Literal["auto", "retrieval"] = "auto"
    embedding: int = Field(128, ge=0, le=65_536)
    teacher: TeacherParams = TeacherParams()
    solve_head: int = Field(0, ge=0, le=100_000)

    @model_validator(mode="after")
    def _inputs_are_declared(self) -> Self:
        if self.code == NO_INPUT and (file := module_file(self.model, Path())):
            raise ValueError(f"has a model of your own, so it needs `code: {file}` to track it")
        if self.pretrained is True and not has_published_weights(self.model):
            raise ValueError(f"has `pretrained: true`, but {self.model} has no published weights")
        if "distillation" in self.losses.terms and not self.teacher.has_weights:
            raise ValueError("has a distillation loss, so it needs a teacher")
        return self

    @property
    def fit(self) -> FitParams:
        return FitParams(**self.model_dump(include=set(FitParams.model_fields)))
