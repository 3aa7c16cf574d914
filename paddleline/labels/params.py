"""What every task reads of `prepare`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError, field_validator, model_validator

from paddleline.config.section import NO_INPUT, InputPath, Section, Share
from paddleline.config.tasks import DEFAULT_TASK
from paddleline.errors import UserError
from paddleline.sources.filenames import Split


class SplitParams(Section):
    draw: bool = True
    val_share: float = Field(0.15, gt=0, lt=0.5)
    test_share: float | None = Field(None, ge=0, lt=0.5)
    folds: int = Field(0, ge=0, le=20)
    use_val_as: Split = "val"
    use_test_as: Split = "test"
    seed: int = 0

    @field_validator("folds")
    @classmethod
    def _leaves_some_to_train_on(cls, folds: int) -> int:
        if folds == 1:
            raise ValueError("must be 2 or more, or 0 for no cross-validation")
        return folds


class BasePrepareParams(Section):
    task: str = DEFAULT_TASK
    source: InputPath = Path("data/fashion-mnist.tar.gz")
    labels: InputPath = NO_INPUT
    corrections: InputPath = NO_INPUT
    added: InputPath = NO_INPUT
    max_unusable: Share = 0.05
    splits: SplitParams = SplitParams()

    @model_validator(mode="before")
    @classmethod
    def _without_retired_keys(cls, given: Any) -> Any:
        """An earlier release stored which task this one builds on."""
        if isinstance(given, Mapping):
            return {key: value for key, value in given.items() if key != "builds_on"}
        return given

    @field_validator("corrections")
    @classmethod
    def _is_no_result(cls, path: Path) -> Path:
        if path.parts[:1] == ("results",):
            raise ValueError("must be a copy outside results/, which every run writes anew")
        return path


def setting(key: str, value: object = None) -> str:
    """Name a setting in a message, for the command line and for params.yaml."""
    flag = f"--{key.replace('_', '-')}"
    return f"{flag} (prepare.{key})" if value is None else f"{flag} {value} (prepare.{key})"


def from_flags(schema: type[Section], flags: dict[str, Any]) -> Any:
    try:
        return schema(**flags)
    except ValidationError as error:
        detail = error.errors()[0]
        cause = detail["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if detail["type"] == "extra_forbidden":
            cause = "does not apply to this task's data"
        raise UserError(f"{setting(str(detail['loc'][0]), detail['input'])} {cause}.") from None
