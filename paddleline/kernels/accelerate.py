"""Switches a model to the oneDNN kernels for a while. The model itself stays plain Paddle."""

import ctypes
import faulthandler
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import groupby
from operator import or_
from typing import Any, Literal

import numpy as np
import paddle
from paddle import nn

from paddleline.console import warn
from paddleline.kernels import onednn
from paddleline.kernels.graph import UnsupportedError, trace
from paddleline.kernels.layouts import BF16, F32
from paddleline.kernels.operations.product import multiply
from paddleline.kernels.params import Kernels
from paddleline.kernels.program import Program
from paddleline.kernels.tensors import as_array, as_tensor

# Options of glibc's mallopt.
_M_TRIM_THRESHOLD = -1
_M_MMAP_MAX = -4
_STDERR = 2
# A user's own `forward` may decide in Python, at each call, what a trace would freeze.
# A class that does not can say so with `traceable = True`, and a package with `TRACEABLE = True`.
_TRACEABLE = ("paddle.nn.", "paddle.vision.")


@cache
def choose_kernels(wanted: Kernels) -> Literal["bf16", "fp32", "stock"]:
    """Resolve the `kernels` setting to what this processor and this Paddle wheel support."""
    if wanted == "stock":
        return "stock"
    if onednn.library() is None:
        warn("This Paddle wheel has no oneDNN, so the CPU trains on its slower stock kernels.")
        return "stock"
    _reuse_freed_memory()
    _end_on_a_crash()
    return "bf16" if wanted == "auto" and onednn.has_bf16() else "fp32"


def kernels_for(parameters: Iterable[paddle.Tensor], wanted: Kernels) -> str:
    on_cpu = all(parameter.place.is_cpu_place() for parameter in parameters)
    return choose_kernels(wanted) if on_cpu else "stock"


def matrix_product(chosen: str) -> Callable[[paddle.Tensor, paddle.Tensor], paddle.Tensor]:
    """Return a matmul for the chosen kernels, for use outside a model. It may give no gradient."""
    if chosen != "bf16":
        return paddle.matmul
    return lambda a, b: as_tensor(multiply(as_array(a), as_array(b), BF16, F32))


@contextmanager
def accelerated(model: nn.Layer, kernels: Kernels = "auto") -> Iterator[None]:
    """Inside the block, the largest parts of a CPU model that have kernels run on oneDNN."""
    chosen = kernels_for(model.parameters(), kernels)
    layers = [] if chosen == "stock" else model.sublayers(include_self=True)
    patched = [layer for layer in layers if _is_worth_tracing(layer)]
    for layer in patched:
        layer.forward = _Forward(layer, BF16 if chosen == "bf16" else F32)
    try:
        yield
    finally:
        for layer in patched:
            del layer.forward


class _Forward:
    """Runs a layer as one program if it can. Otherwise, each sublayer tries the same."""

    def __init__(self, layer: nn.Layer, dtype: np.dtype) -> None:
        self._layer = layer
        self._dtype = dtype
        self._sublayers = layer.sublayers()
        self._weights = layer.parameters()
        self._programs: dict[object, Program | None] = {}
        self._segments: dict[tuple[nn.Layer, ...], _Forward] = {}

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        is_float32 = all(isinstance(x, paddle.Tensor) and x.dtype == paddle.float32 for x in inputs)
        if is_float32 and not options:
            if not any(map(_is_hooked, self._sublayers)):
                program = self._program(inputs)
                if program:
                    return program(*inputs)
            elif type(self._layer) is nn.Sequential:
                return self._run_in_segments(*inputs)
        return type(self._layer).forward(self._layer, *inputs, **options)

    def _run_in_segments(self, x: paddle.Tensor) -> paddle.Tensor:
        """Run consecutive layers without hooks as one program, to save changes of layout."""
        for is_hooked, group in groupby(self._layer._sub_layers.values(), _contains_hooked):
            segment = tuple(group)
            if is_hooked or len(segment) == 1:
                for layer in segment:
                    x = layer(x)
                continue
            if segment not in self._segments:
                self._segments[segment] = _Forward(nn.Sequential(*segment), self._dtype)
            x = self._segments[segment](x)
        return x

    def _program(self, inputs: tuple[paddle.Tensor, ...]) -> Program | None:
        """Trace once for each combination of input shapes, layer modes and wanted gradients."""
        shapes = [tuple(x.shape) for x in inputs]
        layers = self._layer, *self._sublayers
        modes = [(layer.training, vars(layer).get("_momentum")) for layer in layers]
        recording = paddle.is_grad_enabled()
        needs_gradient = [recording and not x.stop_gradient for x in (*inputs, *self._weights)]
        key = (*shapes, *modes, *needs_gradient)
        if key not in self._programs:
            try:
                graph = trace(self._layer, shapes, self._dtype)
                self._programs[key] = Program(graph, needs_gradient[: len(inputs)])
            except UnsupportedError:
                self._programs[key] = None
        return self._programs[key]


def _is_worth_tracing(layer: nn.Layer) -> bool:
    parts = layer.sublayers(include_self=True)
    if any(isinstance(part, nn.GRU | nn.LSTM | nn.SimpleRNN) for part in parts):
        return False  # they fail under a trace
    vouched = [getattr(part, "traceable", False) for part in parts]
    known = [_is_from_traceable_package(type(part).__module__) for part in parts]
    is_heavy = layer.parameters() or any(vouched) or isinstance(layer, nn.MaxPool2D)
    return bool(is_heavy) and all(map(or_, vouched, known)) and "forward" not in vars(layer)


def _is_from_traceable_package(module: str) -> bool:
    package = sys.modules.get(module.rpartition(".")[0])
    return module.startswith(_TRACEABLE) or getattr(package, "TRACEABLE", False)


def _contains_hooked(layer: nn.Layer) -> bool:
    return any(map(_is_hooked, layer.sublayers(include_self=True)))


def _is_hooked(layer: nn.Layer) -> bool:
    """Whether the layer has a hook or a patched `forward`, which a program would skip."""
    replaced = vars(layer).get("forward")
    is_ours = replaced is None or isinstance(replaced, _Forward)
    return bool(layer._forward_pre_hooks or layer._forward_post_hooks or not is_ours)


def _reuse_freed_memory() -> None:
    """glibc returns large blocks to the system, so each step would fault its tensors in anew."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_MAX, 0)
    libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def _end_on_a_crash() -> None:
    """Paddle's signal handler allocates, so after a crash within malloc it would wait for ever."""
    paddle.disable_signal_handler()
    faulthandler.enable(_STDERR)
