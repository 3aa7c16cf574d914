"""Activations, sums, products and dropout."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import paddle
from paddle.nn import functional

from paddleline.kernels.layouts import Array, Layout, Shape, channels_last, like, row_major
from paddleline.kernels.onednn import FORWARD, Algorithm, PostOp
from paddleline.kernels.operations.operation import Epilogue, Result
from paddleline.kernels.operations.product import column_sums
from paddleline.kernels.primitives import Primitive, converted, primitive
from paddleline.kernels.tensors import as_array

_LARGE_MASK = 2**15


@dataclass(frozen=True)
class Activation:
    algorithm: Algorithm
    alpha: float = 0.0
    beta: float = 0.0

    def __call__(self, x: Array) -> Result:
        layout = like(x)
        x = converted(x, layout)
        y = layout.empty()
        self._forward(layout)(src=x, dst=y)
        return y, lambda dy, _: [self.gradient(x, dy)]

    def gradient(self, x: Array, dy: Array) -> Array:
        layout = like(x)
        settings = self.algorithm, layout, layout, layout, self.alpha, self.beta
        backward = primitive("eltwise_backward", *settings, self._forward(layout))
        dx = layout.empty()
        backward(src=x, diff_dst=dy, diff_src=dx)
        return dx

    def epilogue(self, output: Layout) -> Epilogue:
        return [(PostOp(self.algorithm, self.alpha, self.beta), None)]

    def _forward(self, layout: Layout) -> Primitive:
        settings = self.algorithm, layout, layout, self.alpha, self.beta
        return primitive("eltwise_forward", FORWARD, *settings)


RELU = Activation(Algorithm.RELU)


@dataclass(frozen=True)
class Arithmetic:
    """A sum or a product. The second operand may be one value per channel, or per feature."""

    algorithm: Algorithm
    relu: bool = False

    def __call__(self, x: Array, other: Array) -> Result:
        post_ops = (PostOp(Algorithm.RELU),) if self.relu else ()
        y = combine(self.algorithm, x, other, post_ops)
        # Only what the backward pass reads is kept alive.
        factors = (x, other) if self.algorithm == Algorithm.MULTIPLY else None
        rectified = y if self.relu else None
        other_shape = other.shape

        def backward(dy: Array, wanted: Sequence[bool]) -> tuple[Array | None, Array | None]:
            if rectified is not None:
                dy = RELU.gradient(rectified, dy)
            dx = dother = dy
            if factors:
                dother = combine(self.algorithm, factors[0], dy)
                dx = combine(self.algorithm, dy, factors[1])
            return dx, summed_to(dother, other_shape) if wanted[1] else None

        return y, backward

    def epilogue(self, output: Layout, other: Array) -> Epilogue:
        other = _with_axes(other, len(output.shape))
        if other.shape == output.shape:
            layout = output._replace(dtype=other.dtype)
        else:
            layout = row_major(other.shape, other.dtype)
        return [(PostOp(self.algorithm, operand=layout), other)]


@dataclass(frozen=True)
class Dropout:
    chance: float
    training: bool
    mode: str

    def __call__(self, x: Array) -> Result:
        mask = self._mask(x.shape)
        return _masked(x, mask), lambda dy, _: [_masked(dy, mask)]

    def _mask(self, shape: Shape) -> Array:
        """Paddle draws a small one, as it would without us. NumPy is seven times as fast."""
        if math.prod(shape) < _LARGE_MASK or not self.training or self.chance == 1:
            ones = paddle.ones(shape)
            return as_array(
                functional.dropout(ones, self.chance, training=self.training, mode=self.mode)
            )
        random = np.random.default_rng(paddle.randint(2**31 - 1).item())
        kept = random.integers(2**16, size=shape, dtype=np.uint16) >= round(self.chance * 2**16)
        gain = 1 / (1 - self.chance) if self.mode == "upscale_in_train" else 1
        return kept * np.float32(gain)


def combine(algorithm: Algorithm, x: Array, other: Array, then: tuple[PostOp, ...] = ()) -> Array:
    other = _with_axes(other, x.ndim)
    layout = like(x)
    other_layout = like(x, other.shape, other.dtype)
    binary = primitive("binary", algorithm, layout, other_layout, layout, then=then)
    y = layout.empty()
    binary(src=x, src1=other, dst=y)
    return y


def can_broadcast(operand: Shape, shape: Shape) -> bool:
    by_channel = [(1, shape[1], 1, 1), (*shape[:2], 1, 1)] if len(shape) == 4 else []
    return operand in (shape, shape[-1:], *by_channel)


def summed_to(x: Array, shape: Shape) -> Array:
    if x.shape == shape:
        return x
    if len(shape) == 4:
        x = converted(x, channels_last(x.shape, x.dtype)).transpose(0, 2, 3, 1)
    x = converted(x, row_major(x.shape, x.dtype))
    width = x.shape[-1]
    return column_sums(x.reshape(math.prod(shape) // width, -1, width)).reshape(shape)


def _with_axes(x: Array, count: int) -> Array:
    return x[(None,) * (count - x.ndim)]


def _masked(x: Array, mask: Array) -> Array:
    return combine(Algorithm.MULTIPLY, x, mask)
