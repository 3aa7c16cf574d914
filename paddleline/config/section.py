"""What every section of params.yaml has in common."""

from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, field_validator

# DVC has no optional dependencies, so an unused input points at this placeholder file.
NO_INPUT = Path("data/none")
INPUT_KEYS = (
    "prepare.source",
    "prepare.labels",
    "prepare.corrections",
    "train.code",
    "train.weights",
    "train.teacher.weights",
    "quantize.calibration",
    "search.unlabelled",
    "search.timings",
    "export.out_of_scope",
    "prepare.added",
)


def _input_path(value: Any) -> Any:
    if value is None or value == "":
        raise ValueError(f"must be a path. For an input that you do not use, write {NO_INPUT}")
    return value


InputPath = Annotated[Path, BeforeValidator(_input_path)]
Share = Annotated[float, Field(ge=0, le=1)]


def given(path: Path) -> Path | None:
    return None if path == NO_INPUT else path


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _read_as_meant(cls, value: Any, info: ValidationInfo) -> Any:
        kind = cls.model_fields[str(info.field_name)].annotation
        kinds = (kind, *get_args(kind))
        if isinstance(value, bool) and bool not in kinds:  # pydantic would take it as 0 or 1
            raise ValueError("is not a true-or-false setting")
        if isinstance(value, str) and Literal in map(get_origin, kinds):
            return value.lower()
        return (value,) if isinstance(value, str) and kind == tuple[str, ...] else value
