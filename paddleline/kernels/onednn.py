"""The part of oneDNN's C API that training needs, through ctypes, on NumPy arrays."""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import byref, c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p
from enum import IntEnum
from functools import cache
from importlib.util import find_spec
from itertools import starmap
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from paddleline.kernels.layouts import BF16, F32, Array, Layout, address, aligned_bytes

VERSION = (3, 6)  # the constants below are from its dnnl_types.h, and differ in other versions
FORWARD, BACKWARD = 64, 128
SOURCE, DESTINATION = 1, 17
_SCRATCHPAD = 80
_CPU_ENGINE = 1
_IN_ORDER_STREAM = 1
_ANY_LAYOUT = 1
_USER_SCRATCHPAD = 1
_QUERY_NAME = 8
_QUERY_ARGUMENT = 255
_AVX512 = 0x27
_AVX512_BF16 = 0xE7
_DATA_TYPES = {BF16: 2, F32: 3}
_RUNNING = Lock()  # all threads share the kernels, their bindings and the stream


class Algorithm(IntEnum):
    DIRECT = 1  # convolution; the automatic choice may be the less exact Winograd
    RELU = 0x20
    TANH = 0x21
    SQRT = 0x25
    LINEAR = 0x26
    HARD_SIGMOID = 0x28
    SIGMOID = 0x29
    SWISH = 0x2C
    CLIP = 0x2F
    POWER = 0x30
    GELU = 0x31
    HARD_SWISH = 0x34
    MAX = 0x1FF
    MEAN_WITH_PADDING = 0x2FF
    MEAN = 0x3FF
    ADD = 0x1FFF0
    MULTIPLY = 0x1FFF1
    NEAREST = 0x2FFF0
    BILINEAR = 0x2FFF1
    SOFTMAX = 0x30000


class PostOp(NamedTuple):
    """Applied to a primitive's result while that is still in registers."""

    algorithm: Algorithm
    alpha: float = 0.0
    beta: float = 0.0
    operand: Layout | None = None


class _Binding(ctypes.Structure):
    _fields_ = (("argument", c_int), ("memory", c_void_p))


@cache
def library() -> ctypes.CDLL | None:
    """The oneDNN inside Paddle's wheel. Only the x86-64 Linux wheels have it."""
    package = find_spec("paddle")
    assert package and package.origin
    path = Path(package.origin).parent / "libs" / "libdnnl.so.3"
    if not path.exists():
        return None
    dnnl = ctypes.CDLL(str(path))
    dnnl.dnnl_version.restype = ctypes.POINTER(c_int)
    dnnl.dnnl_primitive_desc_query_md.restype = c_void_p
    dnnl.dnnl_memory_desc_get_size.restype = c_size_t
    dnnl.dnnl_memory_set_data_handle.argtypes = c_void_p, c_void_p
    return dnnl if tuple(dnnl.dnnl_version()[:2]) == VERSION else None


def has_bf16() -> bool:
    """Whether the processor multiplies bf16 itself. Emulation is slower than fp32."""
    return _call("get_effective_cpu_isa") & _AVX512_BF16 == _AVX512_BF16


@cache
def vector_length() -> int:
    """Return how many float32 values a vector register holds."""
    return 16 if _call("get_effective_cpu_isa") & _AVX512 == _AVX512 else 8


class Kernel:
    """A compiled primitive, pointed at new data on every run."""

    def __init__(self, descriptor: c_void_p) -> None:
        self.descriptor = descriptor
        self._primitive = _create("primitive_create", descriptor)
        self._memory: dict[int, c_void_p] = {}
        self._scratch_bytes = size_of(self.layout(_SCRATCHPAD))

    def layout(self, argument: int) -> c_void_p:
        query = self.descriptor, _QUERY_ARGUMENT, argument
        return c_void_p(_call("primitive_desc_query_md", *query))

    def copy(self, source: Array, target: Array) -> None:
        self({SOURCE: source, DESTINATION: target})

    def __call__(self, arrays: dict[int, Array]) -> None:
        if self._scratch_bytes:
            arrays = arrays | {_SCRATCHPAD: aligned_bytes(self._scratch_bytes)}
        with _RUNNING:
            self._run(arrays)

    def _run(self, arrays: dict[int, Array]) -> None:
        if not self._memory:
            for argument in arrays:
                layout = self.layout(argument)
                self._memory[argument] = _create("memory_create", layout, _engine(), None)
            self._bindings = (_Binding * len(arrays))(*starmap(_Binding, self._memory.items()))
        point_at = _function("memory_set_data_handle")
        for argument, memory in self._memory.items():
            if point_at(memory, address(arrays[argument])):
                raise RuntimeError("oneDNN's dnnl_memory_set_data_handle failed")
        # On OpenMP, this returns once the work is done.
        _check("primitive_execute", self._primitive, _stream(), len(arrays), self._bindings)


def compiled(
    operation: str, settings: Sequence[object], then: Sequence[PostOp], avoid: str | None
) -> Kernel:
    """oneDNN's first choice of implementation, unless its name starts with `avoid`."""
    arguments = _engine(), *map(_as_c, settings), _attributes(then)
    descriptor = _create(f"{operation}_primitive_desc_create", *arguments)
    while avoid and _implementation(descriptor).startswith(avoid):
        _check("primitive_desc_next_impl", descriptor)
    return Kernel(descriptor)


def reorder(source: c_void_p, target: c_void_p) -> Kernel:
    ends = source, _engine(), target, _engine()
    return Kernel(_create("reorder_primitive_desc_create", *ends, None))


def size_of(layout: c_void_p) -> int:
    return _call("memory_desc_get_size", layout)


def are_alike(first: c_void_p, second: c_void_p) -> bool:
    return bool(_call("memory_desc_equal", first, second))


@cache
def described(layout: Layout) -> c_void_p:
    tensor = len(layout.shape), _dims(layout.shape), _DATA_TYPES[layout.dtype]
    if layout.steps is None:
        return _create("memory_desc_create_with_tag", *tensor, _ANY_LAYOUT)
    if isinstance(layout.steps, str):
        return _create("memory_desc_create_with_string_tag", *tensor, layout.steps.encode())
    return _create("memory_desc_create_with_strides", *tensor, _dims(layout.steps))


def _implementation(descriptor: c_void_p) -> str:
    name = c_char_p()
    _check("primitive_desc_query", descriptor, _QUERY_NAME, 0, byref(name))
    return (name.value or b"").decode()


def _as_c(setting: object) -> object:
    match setting:
        case Layout():
            return described(setting)
        case Kernel():
            return setting.descriptor
        case tuple():
            return _dims(setting)
        case float():
            return c_float(setting)
    return setting


def _attributes(post_ops: Sequence[PostOp]) -> c_void_p:
    chain = _create("post_ops_create")
    for algorithm, alpha, beta, operand in post_ops:
        if operand:
            _check("post_ops_append_binary", chain, algorithm, described(operand))
        else:
            _check("post_ops_append_eltwise", chain, algorithm, c_float(alpha), c_float(beta))
    attributes = _create("primitive_attr_create")
    _check("primitive_attr_set_post_ops", attributes, chain)
    # We supply the scratchpad. The library's own belongs to the thread that compiled the
    # primitive, and any other user of the library can free it.
    _check("primitive_attr_set_scratchpad_mode", attributes, _USER_SCRATCHPAD)
    return attributes


def _dims(values: Sequence[int]) -> ctypes.Array[c_int64]:
    return (c_int64 * 12)(*values)


@cache
def _engine() -> c_void_p:
    return _create("engine_create", _CPU_ENGINE, c_size_t(0))


@cache
def _stream() -> c_void_p:
    return _create("stream_create", _engine(), _IN_ORDER_STREAM)


def _create(function: str, *arguments: object) -> c_void_p:
    """Call a constructor, all of which return their object through the first argument."""
    handle = c_void_p()
    _check(function, byref(handle), *arguments)
    return handle


def _check(function: str, *arguments: object) -> None:
    status = _function(function)(*arguments)
    if status:
        raise RuntimeError(f"oneDNN's dnnl_{function} failed with status {status}")


def _call(function: str, *arguments: object) -> int:
    return _function(function)(*arguments)


@cache
def _function(name: str) -> Callable[..., int]:
    function: Callable[..., int] = getattr(library(), f"dnnl_{name}")
    return function
