"""Switches a model to the oneDNN kernels for a while. The model itself stays plain Paddle."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Literal

import paddle
from paddle import nn

from paddleline.config.fit import Kernels
from paddleline.console import warn
from paddleline.kernels import onednn
from paddleline.kernels.convolution import Geometry, conv2d
from paddleline.kernels.linear import linear
from paddleline.kernels.onednn import DataType

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
_LARGE_MATRIX = 2**16  # a small head costs nothing, and keeps its logits exact


@cache
def choose_kernels(wanted: Kernels) -> Literal["bf16", "fp32", "stock"]:
    """What `wanted` comes to on this processor."""
    if wanted == "stock":
        return "stock"
    if onednn.library() is None:
        warn("This Paddle wheel has no oneDNN, so the CPU trains on its slower stock kernels.")
        return "stock"
    _reuse_freed_memory()
    return "bf16" if wanted == "auto" and onednn.has_bf16() else "fp32"


@contextmanager
def accelerated(model: nn.Layer, kernels: Kernels = "auto") -> Iterator[None]:
    """Run convolutions and linear layers on oneDNN inside the block, if the model is on a CPU."""
    on_cpu = all(parameter.place.is_cpu_place() for parameter in model.parameters())
    chosen = choose_kernels(kernels) if on_cpu else "stock"
    dtype = DataType.BF16 if chosen == "bf16" else DataType.F32
    layers = [] if chosen == "stock" else filter(_is_supported, model.sublayers(include_self=True))
    patched = list(layers)
    for layer in patched:
        if isinstance(layer, nn.Linear):
            layer.forward = partial(_multiply, layer, dtype)
        else:
            layer.forward = partial(_convolve, layer, _geometry(layer), dtype)
    try:
        yield
    finally:
        for layer in patched:
            del layer.forward


def _reuse_freed_memory() -> None:
    """glibc returns large blocks to the system, so each step would fault its tensors in anew."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_MAX, 0)
    libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def _is_supported(layer: nn.Layer) -> bool:
    if type(layer) is nn.Linear:
        return bool(layer.weight.dtype == paddle.float32 and layer.weight.size >= _LARGE_MATRIX)
    return (
        type(layer) is nn.Conv2D
        and layer._data_format == "NCHW"
        and layer._padding_mode == "zeros"
        and layer._padding_algorithm != "SAME"
        and layer.weight.dtype == paddle.float32
    )


def _geometry(layer: nn.Conv2D) -> Geometry:
    padding = layer._updated_padding
    if len(padding) == 2:
        before = after = tuple(padding)
    else:  # top, bottom, left, right
        before, after = tuple(padding[::2]), tuple(padding[1::2])
    return Geometry(tuple(layer._stride), before, after, tuple(layer._dilation), layer._groups)


def _multiply(layer: nn.Linear, dtype: DataType, x: paddle.Tensor) -> paddle.Tensor:
    if x.shape[-1] != layer.weight.shape[0] or x.dtype != paddle.float32:
        return nn.Linear.forward(layer, x)
    return linear(x, layer.weight, layer.bias, dtype)


def _convolve(
    layer: nn.Conv2D, geometry: Geometry, dtype: DataType, x: paddle.Tensor
) -> paddle.Tensor:
    channels = layer.weight.shape[1] * geometry.groups
    if x.ndim != 4 or x.shape[1] != channels or x.dtype != paddle.float32:
        return nn.Conv2D.forward(layer, x)  # oneDNN reads raw memory; let Paddle judge odd input
    return conv2d(x, layer.weight, layer.bias, geometry, dtype)
