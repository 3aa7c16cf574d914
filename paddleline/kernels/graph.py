"""A layer's forward pass as a list of our operations, read from Paddle's trace of it."""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import paddle
from paddle import nn
from paddle.base.dygraph.base import param_guard, to_static_mode_guard
from paddle.base.framework import _dygraph_guard
from paddle.jit.dy2static.parameter_recorder import _global_parameter_recorder

from paddleline.kernels.layouts import F32, Layout, Shape, channels_last, row_major
from paddleline.kernels.onednn import Algorithm
from paddleline.kernels.operations import views
from paddleline.kernels.operations.convolution import Convolution, TransposedConvolution
from paddleline.kernels.operations.elementwise import (
    RELU,
    Activation,
    Arithmetic,
    Dropout,
    can_broadcast,
)
from paddleline.kernels.operations.normalization import BatchNorm, InstanceNorm, LayerNorm, softmax
from paddleline.kernels.operations.operation import Operation
from paddleline.kernels.operations.product import Product
from paddleline.kernels.operations.resampling import Pooling, Upsampling

_ACTIVATIONS = {
    "relu": RELU,
    "relu6": Activation(Algorithm.CLIP, 0.0, 6.0),
    "hardswish": Activation(Algorithm.HARD_SWISH, 1 / 6, 0.5),
    "sigmoid": Activation(Algorithm.SIGMOID),
    "tanh": Activation(Algorithm.TANH),
    "swish": Activation(Algorithm.SWISH, 1.0),
}
_SETTINGS = ("full", "full_int_array", "combine")  # read by the operation that takes them


class Node(NamedTuple):
    operation: Operation
    inputs: tuple[int, ...]
    output: int


@dataclass
class Graph:
    """Values are numbered. The inputs come first."""

    nodes: list[Node] = field(default_factory=list)
    weights: dict[int, paddle.Tensor] = field(default_factory=dict)
    shapes: dict[int, Shape] = field(default_factory=dict)
    outputs: tuple[int, ...] = ()
    gives_list: bool = False  # whether the layer returns its outputs as one


class UnsupportedError(Exception):
    """The layer does something that has no kernel here."""


def trace(layer: nn.Layer, shapes: Sequence[Shape], dtype: np.dtype) -> Graph:
    """Convolutions and products run in `dtype`, except those on one vector per image (float32)."""
    program = paddle.static.Program()
    # paddle.jit.to_static does the same, after a second spent on rewriting the layer's source.
    with (
        # Paddle notes the Python stack for each operation, which would be half of the time.
        patch.object(sys, "tracebacklimit", 0, create=True),
        _dygraph_guard(None),
        to_static_mode_guard(),
        paddle.static.program_guard(program, paddle.static.Program()),
    ):
        inputs = [paddle.static.data(f"x{i}", shape, "float32") for i, shape in enumerate(shapes)]
        try:
            with param_guard(layer._parameters), param_guard(layer._buffers):
                result = type(layer).forward(layer, *inputs)  # its hooks are already running
        except ValueError as error:  # a bad input: stock Paddle then runs, and reports it
            raise UnsupportedError from error
        finally:
            tensors, values = _global_parameter_recorder.pop(program)
    results = result if type(result) is list else [result]
    _require(results and all(isinstance(value, paddle.pir.Value) for value in results))
    reader = _Reader(dtype)
    for value in inputs:
        reader.define(value)
    for tensor, value in zip(tensors, values, strict=True):
        _require(tensor.dtype == paddle.float32)
        reader.graph.weights[reader.define(value)] = tensor
    for op in program.global_block().ops:
        reader.read(op)
    reader.graph.outputs = tuple(map(reader.number, results))
    reader.graph.gives_list = results is result
    return reader.graph


class _Reader:
    def __init__(self, dtype: np.dtype) -> None:
        self.graph = Graph()
        self._dtype = dtype
        self._numbers: dict[int, int] = {}
        self._counter = count()

    def define(self, value: Any) -> int:
        _require(bool(value.shape) and min(value.shape) > 0)
        number = next(self._counter)
        self._numbers[value.hash()] = number
        self.graph.shapes[number] = tuple(value.shape)
        return number

    def number(self, value: Any) -> int:
        _require(value.initialized() and value.hash() in self._numbers)
        return self._numbers[value.hash()]

    def read(self, op: Any) -> None:
        name = op.name().partition(".")[2]
        if name in ("parameter", "data", *_SETTINGS) or op.name().startswith("pd_op.split"):
            return
        if op.name() == "builtin.split":
            steps = list(_split_parts(op))
        else:
            _require(op.attrs().get("data_format", "NCHW") == "NCHW")
            _require(op.result(0).is_dense_tensor_type())  # not a list, as from `unbind`
            steps = [(*self._translate(name, op), op.result(0))]
        for operation, inputs, output in steps:
            numbers = tuple(map(self.number, inputs))
            self.graph.nodes.append(Node(operation, numbers, self.define(output)))

    def _translate(self, name: str, op: Any) -> tuple[Operation, list[Any]]:
        inputs = op.operands_source()
        attrs = op.attrs()
        shape = tuple(op.result(0).shape)
        first = inputs[:1]
        match name:
            case "conv2d" | "depthwise_conv2d":
                output = channels_last(shape, self._dtype if math.prod(shape[2:]) > 1 else F32)
                return _convolution(attrs, inputs[0].shape, inputs[1].shape, output), inputs
            case "conv2d_transpose" if attrs["groups"] == 1:
                source = channels_last(tuple(inputs[0].shape), self._dtype)
                adjoint = _convolution(attrs, shape, inputs[1].shape, source)
                return TransposedConvolution(adjoint, channels_last(shape, self._dtype)), inputs[:2]
            case "matmul":
                _require(not attrs["transpose_x"] and len(shape) > 1 and inputs[1].ndim > 1)
                _require(inputs[1].shape[:-2] in ([], inputs[0].shape[:-2]))
                output = row_major(shape, self._dtype if len(shape) > 2 else F32)
                return Product(output, attrs["transpose_y"]), inputs
            case "batch_norm_" if len(shape) == 4:
                stored = attrs["use_global_stats"] or attrs["is_test"]
                return BatchNorm(attrs["epsilon"], None if stored else attrs["momentum"]), inputs
            case "instance_norm" if len(shape) == 4:
                return InstanceNorm(attrs["epsilon"]), inputs
            case "layer_norm" if attrs["begin_norm_axis"] == len(shape) - 1:
                return LayerNorm(attrs["epsilon"]), inputs
            case "softmax" if attrs["axis"] in (-1, len(shape) - 1):
                return softmax, first
            case "pool2d":
                return _pooling(attrs, tuple(inputs[0].shape), _setting(inputs[1]), shape), first
            case "nearest_interp" | "bilinear_interp":
                return _upsampling(name, attrs, tuple(inputs[0].shape), shape), first
            case "add" | "multiply":
                inputs.sort(key=lambda value: tuple(value.shape) != shape)  # the full one first
                _require(tuple(inputs[0].shape) == shape)
                _require(can_broadcast(tuple(inputs[1].shape), shape))
                return Arithmetic(Algorithm[name.upper()]), inputs
            case "scale" if attrs["bias_after_scale"]:
                return Activation(Algorithm.LINEAR, _setting(inputs[1]), attrs["bias"]), first
            case "hardsigmoid":
                return Activation(Algorithm.HARD_SIGMOID, attrs["slope"], attrs["offset"]), first
            case "leaky_relu":
                return Activation(Algorithm.RELU, attrs["negative_slope"]), first
            case "gelu" if not attrs["approximate"]:
                return Activation(Algorithm.GELU), first
            case "dropout" if not attrs["fix_seed"]:
                mode = attrs["mode"].replace("downgrade", "downscale")
                return Dropout(_setting(inputs[2]), not attrs["is_test"], mode), first
            case "reshape" | "flatten" | "squeeze":
                return views.Reshape(shape), first
            case "pixel_shuffle":
                return views.PixelShuffle(attrs["upscale_factor"]), first
            case "temporal_shift":
                return views.TemporalShift(attrs["seg_num"], attrs["shift_ratio"]), first
            case "transpose":
                return views.Transpose(tuple(attrs["perm"])), first
            case "concat":
                parts = inputs[0].get_defining_op().operands_source()
                return views.Concatenation(shape, int(_setting(inputs[1]))), parts
        _require(name in _ACTIVATIONS)
        return _ACTIVATIONS[name], first


def _split_parts(unpacking: Any) -> Iterator[tuple[Operation, list[Any], Any]]:
    """Paddle traces a split as one op that gives a list, and another that unpacks it."""
    split = unpacking.operand_source(0).get_defining_op()
    whole, *_, along = split.operands_source()
    axis = int(_setting(along)) % whole.ndim
    start = 0
    for part in unpacking.results():
        stop = start + part.shape[axis]
        index = (slice(None),) * axis + (slice(start, stop),)
        yield views.Part(index), [whole], part
        start = stop


def _convolution(
    attrs: dict[str, Any], source: Shape, filters: Shape, output: Layout
) -> Convolution:
    before, after = _padding(attrs)
    gaps = np.subtract(attrs["dilations"], 1)
    extent = np.subtract(filters[2:], 1) * (gaps + 1) + 1
    # oneDNN's bf16 kernels crash on a window that covers only padding.
    _require((np.maximum(before, after) < extent).all())
    _require(((gaps == 0) | (extent <= source[2:])).all())
    # Unequal strides, or strides down a single column, may leave part of a result unwritten.
    down, across = attrs["strides"]
    height, width = output.shape[2:]
    is_single_column = width == 1 and height > 1
    _require(down == across and not (down > 1 and is_single_column))
    return Convolution(output, (down, across), tuple(gaps.tolist()), before, after, attrs["groups"])


def _pooling(attrs: dict[str, Any], source: Shape, kernel: list[int], shape: Shape) -> Pooling:
    if attrs["pooling_type"] == "max":
        algorithm = Algorithm.MAX
    elif attrs["exclusive"]:
        algorithm = Algorithm.MEAN
    else:
        algorithm = Algorithm.MEAN_WITH_PADDING
    size_in, size_out = np.array(source[2:]), np.array(shape[2:])
    if attrs["adaptive"] or attrs["global_pooling"]:
        _require(not (size_in % size_out).any())
        tile = tuple((size_in // size_out).tolist())
        return Pooling(algorithm, shape, tile, tile, (0, 0), (0, 0))
    strides = tuple(attrs["strides"])
    before, declared_after = _padding(attrs)
    # With ceil_mode, the last window may reach beyond the declared padding.
    after = np.maximum(declared_after, (size_out - 1) * strides + kernel - size_in - before)
    _require((np.maximum(before, after) < kernel).all())  # no window may cover only padding
    _require(algorithm != Algorithm.MEAN_WITH_PADDING or (after == declared_after).all())
    return Pooling(algorithm, shape, strides, tuple(kernel), before, tuple(after.tolist()))


def _upsampling(name: str, attrs: dict[str, Any], source: Shape, shape: Shape) -> Upsampling:
    # With other factors, or aligned corners, oneDNN samples other places than Paddle does.
    _require(not attrs["align_corners"] and not np.remainder(shape, source).any())
    if name == "nearest_interp":
        return Upsampling(Algorithm.NEAREST, shape)
    _require(attrs["align_mode"] == 0)
    return Upsampling(Algorithm.BILINEAR, shape)


def _padding(attrs: dict[str, Any]) -> tuple[Shape, Shape]:
    _require(attrs["padding_algorithm"] != "SAME")
    sides = tuple(attrs["paddings"])  # top and left; or top, bottom, left and right
    return (sides, sides) if len(sides) == 2 else (sides[::2], sides[1::2])


def _setting(value: Any) -> Any:
    op = value.get_defining_op()
    _require(op.name() in ("pd_op.full", "pd_op.full_int_array"))
    return op.attrs()["value"]


def _require(condition: object) -> None:
    if not condition:
        raise UnsupportedError
