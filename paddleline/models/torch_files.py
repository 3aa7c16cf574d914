"""Reads the tensors of a file that `torch.save` wrote, without PyTorch and without running it.

Its pickle names functions to call. Each name gets a stand-in of ours, and nothing is imported.
"""

import pickle
import struct
import zipfile
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from paddleline.errors import UserError

SUFFIXES = (".pth", ".pt", ".bin", ".ckpt", ".tar")
MAX_VALUES = 2_000_000_000  # in all tensors together
_BFLOAT16 = "BFloat16Storage"
_TYPES = {
    "FloatStorage": "<f4",
    "HalfStorage": "<f2",
    "DoubleStorage": "<f8",
    _BFLOAT16: "<u2",
    "LongStorage": "<i8",
    "IntStorage": "<i4",
    "ByteStorage": "u1",
    "BoolStorage": "?",
}
_OLD_FORMAT = 0x1950A86A20F9469CFC6C  # the number that files before PyTorch 1.6 start with
_WEIGHTS_KEYS = ("state_dict_ema", "model_ema", "state_dict", "model_state_dict", "model", "net")
_WRAPPERS = ("module.", "_orig_mod.", "model.")  # of DataParallel, torch.compile and Lightning


@dataclass(frozen=True)
class _Storage:
    kind: str
    key: str


@dataclass(frozen=True)
class _View:
    storage: _Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _Ignored(dict[Any, Any]):
    """Stands for any other object, such as the arguments that a checkpoint was trained with."""

    def __init__(self, *arguments: Any, **options: Any) -> None: ...

    def __setstate__(self, state: Any) -> None: ...

    def __call__(self, *arguments: Any) -> "_Ignored":
        return self

    def extend(self, items: Any) -> None: ...


class _Reader(pickle.Unpickler):
    def __init__(self, stream: IO[bytes], storages: dict[str, _Storage]) -> None:
        super().__init__(stream, encoding="latin1")
        self._storages = storages

    def find_class(self, module: str, name: str) -> Any:
        if module == "torch" and name in _TYPES:
            return name
        if name in ("_rebuild_tensor", "_rebuild_tensor_v2"):
            return lambda storage, offset, shape, strides, *_: _View(
                storage, offset, shape, strides
            )
        if name == "_rebuild_parameter":
            return lambda tensor, *_: tensor
        return OrderedDict if name == "OrderedDict" else _Ignored

    def persistent_load(self, identity: Any) -> Any:
        if identity[0] != "storage":
            return _Ignored
        return self._storages.setdefault(identity[2], _Storage(identity[1], identity[2]))


def read_torch_file(file: Path) -> dict[str, np.ndarray]:
    """Of a state dict, or of a checkpoint that holds one. Averaged weights are preferred."""
    try:
        stored, read = _zip_format(file) if zipfile.is_zipfile(file) else _old_format(file)
        views = _state_dict(stored)
        if sum(int(np.prod(view.shape, dtype=object)) for view in views.values()) > MAX_VALUES:
            raise ValueError(f"it has over {MAX_VALUES:,} values")
        tensors = {key: _array(view, read(view.storage.key)) for key, view in views.items()}
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise UserError(f"{file} is not a whole file of PyTorch weights ({error}).") from None
    if not tensors:
        raise UserError(
            f"{file} holds no state dict. Write one: torch.save(model.state_dict(), …)."
        )
    return tensors


def _zip_format(file: Path) -> tuple[Any, Callable[[str], bytes]]:
    archive = zipfile.ZipFile(file)
    if sum(member.file_size for member in archive.infolist()) > 2 * file.stat().st_size:
        raise ValueError("it is compressed, which PyTorch's are not")
    top = archive.namelist()[0].partition("/")[0]
    with archive.open(f"{top}/data.pkl") as stream:
        return _Reader(stream, {}).load(), lambda key: archive.read(f"{top}/data/{key}")


def _old_format(file: Path) -> tuple[Any, Callable[[str], bytes]]:
    """Five pickles, and then each storage after its length."""
    storages: dict[str, _Storage] = {}
    with file.open("rb") as stream:
        if _Reader(stream, storages).load() != _OLD_FORMAT:
            raise ValueError("it does not start as one")
        _version, _system, stored, keys = (_Reader(stream, storages).load() for _ in range(4))
        data = {}
        for key in keys:
            (count,) = struct.unpack("<q", stream.read(8))
            size = count * np.dtype(_TYPES[storages[key].kind]).itemsize
            data[key] = stream.read(min(size, file.stat().st_size))
    return stored, data.__getitem__


def _state_dict(stored: Any) -> dict[str, _View]:
    if not isinstance(stored, Mapping):
        return {}
    for key in _WEIGHTS_KEYS:
        inner = _state_dict(stored.get(key))
        if inner:
            return inner
    views = {key: value for key, value in stored.items() if isinstance(value, _View)}
    views.pop("n_averaged", None)  # of PyTorch's averaged model
    for prefix in _WRAPPERS:
        if all(key.startswith(prefix) for key in views):
            views = {key.removeprefix(prefix): view for key, view in views.items()}
    return views


def _array(view: _View, data: bytes) -> np.ndarray:
    """NumPy refuses a view that reaches outside its data."""
    dtype = np.dtype(_TYPES[view.storage.kind])
    strides = [stride * dtype.itemsize for stride in view.strides]
    values: np.ndarray = np.ndarray(view.shape, dtype, data, view.offset * dtype.itemsize, strides)
    if view.storage.kind == _BFLOAT16:  # the upper half of a float32
        return (values.astype(np.uint32) << 16).view(np.float32)
    return values.copy()
