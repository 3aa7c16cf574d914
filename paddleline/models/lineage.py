"""What a model was made from."""

from pathlib import Path

from pydantic import BaseModel, Field

from paddleline.config.stored import Stored

_FILE = "lineage.json"


class Step(BaseModel):
    """One stage, with SHA-256 hashes of what it was given."""

    stage: str
    params: str
    code: str
    data: str = ""


class Lineage(Stored):
    steps: list[Step] = Field(default_factory=list)


def read_lineage(model_dir: Path) -> list[Step]:
    return Lineage.read(model_dir / _FILE).steps


def write_lineage(step: Step, data: str, parent: Path | None, out: Path) -> None:
    earlier = read_lineage(parent) if parent else []
    Lineage(steps=[*earlier, step.model_copy(update={"data": data})]).write(out / _FILE)
