"""What every task reads of `prepare` and of `review`."""

from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError, field_validator

from paddleline.config.section import NO_INPUT, InputPath, Section, Share
from paddleline.config.tasks import DEFAULT_TASK
from paddleline.errors import UserError
from paddleline.sources.filenames import Split


class SplitParams(Section):
    draw: bool = True
    """Draw the splits that the data does not give. If false, a lone split is only scored."""
    val_share: float = Field(0.15, gt=0, lt=0.5)
    """The share of the samples that a drawn val split takes."""
    test_share: float | None = Field(None, ge=0, lt=0.5)
    """The share for a drawn test split. Null is as val_share, where no split is given."""
    folds: int = Field(0, ge=0, le=20)
    """For few samples: train on val too, and cross-validate in this many folds."""
    use_val_as: Split = "val"
    """The role of the split that the data calls val."""
    use_test_as: Split = "test"
    """The role of the split that the data calls test."""
    seed: int = 0
    """Seeds the drawing."""

    @field_validator("folds")
    @classmethod
    def _leaves_some_to_train_on(cls, folds: int) -> int:
        if folds == 1:
            raise ValueError("must be 2 or more, or 0 for no cross-validation")
        return folds


class BasePrepareParams(Section):
    """Where the data is, and how to read it. `paddleline check` shows what is inferred."""

    task: str = DEFAULT_TASK
    """`init` recognises it from the data."""
    source: InputPath = Path("data/fashion-mnist.tar.gz")
    """The samples: a folder, an archive or, for texts, a file."""
    labels: InputPath = NO_INPUT
    """A label file or a folder of them, if they are not in the source."""
    corrections: InputPath = NO_INPUT
    """Your edited copy of mistakes.csv or suspects.csv, which overrides the labels."""
    added: InputPath = NO_INPUT
    """A folder of further batches, which `paddleline add` fills."""
    max_unusable: Share = 0.05
    """Stop if a larger share of the samples is missing or unreadable."""
    splits: SplitParams = SplitParams()

    @field_validator("corrections")
    @classmethod
    def _is_no_result(cls, path: Path) -> Path:
        if path.parts[:1] == ("results",):
            raise ValueError("must be a copy outside results/, which every run writes anew")
        return path


class BaseReviewParams(Section):
    """Looks for wrong labels. With no network and no bundle, it is off."""

    network: str | None = None
    """A pretrained network whose features judge the labels."""
    bundle: InputPath = Path("results/export/base")
    """The bundle whose features judge the labels, if no `network` is named."""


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
