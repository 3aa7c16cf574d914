"""The description that is stored beside a model's weights. It needs no Paddle."""

from pathlib import Path
from typing import Literal

from paddleline.config.preprocess import Preprocessing
from paddleline.stored import Stored

ONNX_FILE = "model.onnx"


class ModelInfo(Stored):
    architecture: str
    task: str
    classes: list[str]
    preprocessing: Preprocessing
    precision: Literal["fp32", "int8"] = "fp32"
    macs: int = 0
    params: int = 0


def read_info(folder: Path) -> ModelInfo:
    return ModelInfo.read(folder / "model.json")


def write_info(info: ModelInfo, folder: Path) -> None:
    info.write(folder / "model.json")
