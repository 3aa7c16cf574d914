"""The part of oneDNN 3's C API that training needs, through ctypes."""

import ctypes
from collections.abc import Mapping, Sequence
from ctypes import byref, c_int, c_int64, c_size_t, c_void_p
from enum import IntEnum
from functools import cache
from importlib.util import find_spec
from itertools import starmap
from pathlib import Path

import numpy as np

Handle = c_void_p
Shape = tuple[int, ...]

FORWARD_TRAINING = 64
_CPU_ENGINE = _IN_ORDER_STREAM = _ANY_LAYOUT = 1
_QUERY_ARGUMENT = 255
_AVX512_BF16 = 0xE7
_ALIGNMENT = 64


class DataType(IntEnum):
    BF16 = 2
    F32 = 3


class Arg(IntEnum):
    SRC = 1
    DST = 17
    WEIGHTS = 33
    BIAS = 41
    DIFF_SRC = 129
    DIFF_DST = 145
    DIFF_WEIGHTS = 161
    DIFF_BIAS = 169


class Transposed(tuple[int, ...]):
    """The shape of a matrix that is stored column by column."""


class _Binding(ctypes.Structure):
    _fields_ = (("arg", c_int), ("memory", c_void_p))


@cache
def library() -> ctypes.CDLL | None:
    """The oneDNN inside Paddle's wheel. Only the x86-64 Linux wheels have it."""
    package = find_spec("paddle")
    assert package and package.origin
    path = Path(package.origin).parent / "libs" / "libdnnl.so.3"
    if not path.exists():
        return None
    dnnl = ctypes.CDLL(str(path))
    dnnl.dnnl_primitive_desc_query_md.restype = c_void_p
    dnnl.dnnl_memory_desc_get_size.restype = c_size_t
    return dnnl


def _call(function: str, *args: object) -> int:
    result: int = getattr(library(), f"dnnl_{function}")(*args)
    return result


def _check(function: str, *args: object) -> None:
    if status := _call(function, *args):
        raise RuntimeError(f"oneDNN's dnnl_{function} failed with status {status}")


def create(function: str, *args: object) -> Handle:
    """Call a constructor, all of which return their object through the first argument."""
    handle = Handle()
    _check(function, byref(handle), *args)
    return handle


def has_bf16() -> bool:
    """Whether the processor multiplies bf16 itself. Emulation is slower than fp32."""
    return _call("get_effective_cpu_isa") & _AVX512_BF16 == _AVX512_BF16


@cache
def engine() -> Handle:
    return create("engine_create", _CPU_ENGINE, c_size_t(0))


@cache
def _stream() -> Handle:
    return create("stream_create", engine(), _IN_ORDER_STREAM)


def dims(values: Sequence[int]) -> ctypes.Array[c_int64]:
    return (c_int64 * 12)(*values)


def dense(shape: Sequence[int]) -> Handle:
    """The layout of a contiguous float32 Paddle tensor."""
    strides = dims((1, shape[0])) if isinstance(shape, Transposed) else None
    return create("memory_desc_create_with_strides", len(shape), dims(shape), DataType.F32, strides)


def any_layout(shape: Sequence[int], dtype: DataType) -> Handle:
    """A tensor whose layout the primitive may choose."""
    return create("memory_desc_create_with_tag", len(shape), dims(shape), dtype, _ANY_LAYOUT)


class _Buffer:
    """Memory that grows on demand, shared by all primitives since they run one at a time."""

    def __init__(self) -> None:
        self._storage = np.empty(0, np.uint8)
        self.address = 0

    def reserve(self, size: int) -> None:
        if len(self._storage) < size + _ALIGNMENT:
            self._storage = np.empty(size + _ALIGNMENT, np.uint8)
            self.address = -(-self._storage.ctypes.data // _ALIGNMENT) * _ALIGNMENT


_BUFFERS = {arg: _Buffer() for arg in Arg}


class _Kernel:
    """A primitive with a memory object for each argument, pointed at new data on every run."""

    def __init__(self, descriptor: Handle, layouts: Mapping[Arg, Handle]) -> None:
        self._primitive = create("primitive_create", descriptor)
        self._memory = {
            arg: create("memory_create", layout, engine(), None) for arg, layout in layouts.items()
        }
        self._bindings = (_Binding * len(layouts))(*starmap(_Binding, self._memory.items()))

    def __call__(self, addresses: Mapping[Arg, int]) -> None:
        for arg, memory in self._memory.items():
            _check("memory_set_data_handle", memory, c_void_p(addresses[arg]))
        _check("primitive_execute", self._primitive, _stream(), len(self._memory), self._bindings)


def _reorder(source: Handle, target: Handle) -> _Kernel:
    descriptor = create("reorder_primitive_desc_create", source, engine(), target, engine(), None)
    return _Kernel(descriptor, {Arg.SRC: source, Arg.DST: target})


class Primitive:
    """An operation on dense float32 tensors, run in the layouts and types that oneDNN chose."""

    def __init__(
        self,
        descriptor: Handle,
        inputs: Mapping[Arg, Sequence[int]],
        outputs: Mapping[Arg, Sequence[int]],
    ) -> None:
        self._before: dict[Arg, _Kernel] = {}
        self._after: dict[Arg, _Kernel] = {}
        layouts = {}
        for arg, shape in {**inputs, **outputs}.items():
            ours = dense(shape)
            chosen = Handle(_call("primitive_desc_query_md", descriptor, _QUERY_ARGUMENT, arg))
            layouts[arg] = chosen
            if not _call("memory_desc_equal", ours, chosen):
                _BUFFERS[arg].reserve(_call("memory_desc_get_size", chosen))
                if arg in inputs:
                    self._before[arg] = _reorder(ours, chosen)
                else:
                    self._after[arg] = _reorder(chosen, ours)
        self._kernel = _Kernel(descriptor, layouts)

    def __call__(self, addresses: Mapping[Arg, int]) -> None:
        staged = {arg: _BUFFERS[arg].address for arg in (*self._before, *self._after)}
        for arg, reorder in self._before.items():
            reorder({Arg.SRC: addresses[arg], Arg.DST: staged[arg]})
        self._kernel({**addresses, **staged})
        for arg, reorder in self._after.items():
            reorder({Arg.SRC: staged[arg], Arg.DST: addresses[arg]})
        _check("stream_wait", _stream())
