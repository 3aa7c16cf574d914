"""The description that is stored beside a model's weights. It needs no Paddle."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from paddleline.config.preprocess import Preprocessing
from paddleline.stored import Stored

INFO_FILE, WEIGHTS_FILE, ONNX_FILE = "model.json", "model.safetensors", "model.onnx"
PADDLE_FILES = "paddle/inference.json", "paddle/inference.pdiparams"


class ModelInfo(Stored):
    architecture: str
    options: dict[str, Any] = Field(default_factory=dict)
    removed: list[str] = Field(default_factory=list)  # blocks that pruning took out
    task: str
    classes: list[str]
    embedding: int | None = None  # outputs that are not classes; 0: the backbone's own features
    thresholds: list[float] | None = None  # multi-label: the score at which each class applies
    temperature: float = 1  # single-label: what the logits are divided by
    unsure_below: float | None = None  # single-label: a best score under this is not to be trusted
    preprocessing: Preprocessing
    precision: Literal["fp32", "int8"] = "fp32"
    macs: int = 0
    params: int = 0


def read_info(folder: Path) -> ModelInfo:
    return ModelInfo.read(folder / INFO_FILE)


def write_info(info: ModelInfo, folder: Path) -> None:
    info.write(folder / INFO_FILE)
