"""The description that is stored beside a model's weights. It needs no Paddle."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import BeforeValidator, Field, SerializeAsAny

from paddleline.config.stored import Stored
from paddleline.data.cache import data_part
from paddleline.data.params import BasePreprocessing
from paddleline.data.tensors import Tensors, TensorSpec

INFO_FILE = "model.json"
BUNDLE_FILE = "bundle.json"
HISTORY_FILE = "history.json"
WEIGHTS_FILE = "model.safetensors"
ONNX_FILE = "model.onnx"
DECODER_FILE = "decoder.onnx"  # the end of ONNX_FILE, for formats that hold only the network
PADDLE_FILES = ("paddle/inference.json", "paddle/inference.pdiparams")

Run = Callable[[Tensors], Tensors]


class Signature(NamedTuple):
    inputs: dict[str, TensorSpec]
    outputs: tuple[str, ...]


class BaseModelInfo(Stored):
    """Each task adds its `preprocessing`, and whatever gives its outputs their meaning."""

    outputs: ClassVar[tuple[str, ...]]  # their names, in the order in which the model gives them
    raw_outputs: ClassVar[tuple[str, ...]] = ()  # the network's, if a decoder or a loop follows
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

    def further_networks(self) -> dict[str, Signature]:
        """Sublayers of the network that are exported by themselves, such as a decoder's step."""
        return {}

    def run_networks(self, inputs: Tensors, first: Run, further: Mapping[str, Run]) -> Tensors:
        """For a model with further networks: from its inputs to its outputs, as by a decoding loop.

        Validation runs it on Paddle's networks, and a bundle on their ONNX files.
        """
        raise NotImplementedError

    @property
    def has_decoder(self) -> bool:
        return bool(self.raw_outputs) and not self.further_networks()

    @property
    def onnx_files(self) -> list[str]:
        return [ONNX_FILE, *(f"{name}.{ONNX_FILE}" for name in self.further_networks())]

    def inputs_by_network(
        self, batches: Iterable[Tensors], first: Run, further: Mapping[str, Run]
    ) -> dict[str, list[Tensors]]:
        """All that each further network is given while the model answers these batches."""
        given: dict[str, list[Tensors]] = {name: [] for name in further}

        def recorded(name: str, inputs: Tensors) -> Tensors:
            given[name].append(inputs)
            return further[name](inputs)

        for batch in batches if further else ():
            self.run_networks(batch, first, {name: partial(recorded, name) for name in further})
        return given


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
