"""The description that is stored beside a model's weights. It needs no Paddle."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, SerializeAsAny

from paddleline.config.stored import Stored
from paddleline.data.cache import data_part
from paddleline.data.params import BasePreprocessing

INFO_FILE = "model.json"
BUNDLE_FILE = "bundle.json"
WEIGHTS_FILE = "model.safetensors"
ONNX_FILE = "model.onnx"
DECODER_FILE = "decoder.onnx"  # the end of ONNX_FILE, for formats that hold only the network
PADDLE_FILES = ("paddle/inference.json", "paddle/inference.pdiparams")


class BaseModelInfo(Stored):
    """Each task adds its `preprocessing`, and whatever gives its outputs their meaning."""

    outputs: ClassVar[tuple[str, ...]]  # their names, in the order in which the model gives them
    raw_outputs: ClassVar[tuple[str, ...]] = ()  # the network's, where a decoder follows it
    whole_outputs: ClassVar[tuple[str, ...]] = ()  # a sample's, where one may take several runs

    architecture: str
    options: dict[str, Any] = Field(default_factory=dict)
    removed: list[str] = Field(default_factory=list)  # blocks that pruning took out
    pretrained: str | None = None  # the download that it started from, as name@revision
    task: str
    precision: Literal["fp32", "int8"] = "fp32"
    macs: int = 0
    params: int = 0

    if TYPE_CHECKING:
        preprocessing: BasePreprocessing

    @property
    def network_outputs(self) -> tuple[str, ...]:
        return self.raw_outputs or self.outputs


def _as_its_tasks(value: Any) -> Any:
    if isinstance(value, BaseModelInfo):
        return value
    return data_part(BaseModelInfo.model_validate(value).task).model_info.model_validate(value)


AnyModelInfo = Annotated[SerializeAsAny[BaseModelInfo], BeforeValidator(_as_its_tasks)]


def read_info(folder: Path) -> Any:
    task = BaseModelInfo.read(folder / INFO_FILE).task
    return data_part(task).model_info.read(folder / INFO_FILE)


class _InBundle(Stored):
    model: AnyModelInfo


def described_in(path: Path) -> Any:
    """The description in a model's folder or in a bundle, and None for any other path."""
    if (path / BUNDLE_FILE).is_file():
        return _InBundle.read(path / BUNDLE_FILE).model
    return read_info(path) if (path / INFO_FILE).is_file() else None


def write_info(info: BaseModelInfo, folder: Path) -> None:
    info.write(folder / INFO_FILE)
