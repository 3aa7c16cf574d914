from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from paddleline.kernels.layouts import F32, Array, Layout, Shape, channels_last, row_major
from paddleline.kernels.onednn import FORWARD, Algorithm
from paddleline.kernels.operations import patches
from paddleline.kernels.operations.operation import Epilogue, Result, unzipped
from paddleline.kernels.operations.product import multiply_strided
from paddleline.kernels.primitives import converted, copy, primitive

_STRIP = 3  # the widest depthwise filter whose gradient oneDNN has a fast kernel for


@dataclass(frozen=True)
class Convolution:
    output: Layout
    strides: Shape
    gaps: Shape  # the holes of a dilation
    before: Shape  # padding
    after: Shape
    groups: int

    def __call__(
        self, x: Array, weight: Array, then: Epilogue = (), bias: Array | None = None
    ) -> Result:
        """The backward pass gives the gradients of `x` and `weight` only."""
        sizes = {x.shape[2:], weight.shape[2:], self.output.shape[2:]}
        if not then and bias is None and self.groups == 1 and sizes == {(1, 1)}:
            return _on_one_position(x, weight)
        source = channels_last(x.shape, self.output.dtype)
        x = converted(x, source)
        filters = self._grouped(weight)
        layouts = source, Layout(filters.shape, source.dtype)
        post_ops, operands = unzipped(then)
        bias_layout = None if bias is None else row_major(bias.shape, F32)
        settings = FORWARD, Algorithm.DIRECT, *layouts, bias_layout, *self._window
        forward = primitive("convolution_forward", *settings, then=post_ops)
        y = self.output.empty()
        forward(*operands, src=x, weights=filters, bias=bias, dst=y)

        def backward(dy: Array, wanted: Sequence[bool]) -> tuple[Array | None, Array | None]:
            dy = converted(dy, self.output)
            dw = self.weight_gradient(x, dy, weight.shape) if wanted[1] else None
            return self.input_gradient(dy, weight, source) if wanted[0] else None, dw

        return y, backward

    def input_gradient(self, dy: Array, weight: Array, source: Layout) -> Array:
        filters = self._grouped(weight)
        layouts = source, Layout(filters.shape, source.dtype)
        settings = Algorithm.DIRECT, *layouts, None, *self._window
        hint = primitive("convolution_forward", FORWARD, *settings)
        # brgconv_strided takes one group at a time, and thirty times as long.
        slow = "brgconv_strided" if self._is_depthwise else None
        settings_back = Algorithm.DIRECT, *layouts, *self._window, hint
        dx = source.empty()
        back = primitive("convolution_backward_data", *settings_back, avoid=slow)
        back(diff_dst=dy, weights=filters, diff_src=dx)
        return dx

    def weight_gradient(self, x: Array, dy: Array, shape: Shape) -> Array:
        """It is a sum over the whole batch, so it is kept in float32."""
        window = patches.Window(shape[2:], self.strides, self.gaps, self.before)
        # oneDNN's strided 1x1 kernels overrun their scratchpad where the channels are few.
        is_unsafe = window.size == (1, 1) and not window.is_pointwise
        if self.groups == 1 and (is_unsafe or patches.is_faster(shape, dy.shape, window)):
            return patches.weight_gradient(x, dy, window)
        dw = row_major(shape, F32).empty()
        if self._is_depthwise and shape[3] > _STRIP and not any(self.gaps):
            self._weight_gradient_in_strips(x, dy, dw)
        else:
            self._direct_weight_gradient(x, dy, dw)
        # With a stride, oneDNN can leave garbage where a filter's tap meets only padding.
        for row in patches.idle_taps(window, 0, x.shape[2], dy.shape[2]):
            dw[:, :, row] = 0
        for column in patches.idle_taps(window, 1, x.shape[3], dy.shape[3]):
            dw[:, :, :, column] = 0
        return dw

    def _direct_weight_gradient(self, x: Array, dy: Array, dw: Array) -> None:
        source = channels_last(x.shape, x.dtype)
        dw = self._grouped(dw)
        settings = Algorithm.DIRECT, source, Layout(dw.shape, x.dtype), None, *self._window
        hint = primitive("convolution_forward", FORWARD, *settings)
        settings = Algorithm.DIRECT, source, Layout(dw.shape, F32), None, *self._window
        back = primitive("convolution_backward_weights", *settings, hint)
        back(src=x, diff_dst=dy, diff_weights=dw)

    def _weight_gradient_in_strips(self, x: Array, dy: Array, dw: Array) -> None:
        """Take a few columns of the filter at a time, each with a padded copy of its input."""
        unpadded = replace(self, before=(0, 0), after=(0, 0))
        top, left = self.before
        rows, columns = x.shape[2:]
        padded_rows = top + rows + self.after[0]
        travel = (dy.shape[3] - 1) * self.strides[1]  # from the first window to the last
        for first in range(0, dw.shape[3], _STRIP):
            strip = dw[..., first : first + _STRIP]
            width = travel + strip.shape[3]
            padded = channels_last((*x.shape[:2], padded_rows, width), x.dtype).empty()
            padded.fill(0)
            shift = first - left
            start, stop = max(0, shift), min(columns, shift + width)
            if start < stop:
                inside = padded[:, :, top : top + rows, start - shift : stop - shift]
                copy(x[..., start:stop], inside)
            unpadded._direct_weight_gradient(padded, dy, strip)

    @cached_property
    def _window(self) -> tuple[object, ...]:
        return self.output, self.strides, self.gaps, self.before, self.after

    @property
    def _is_depthwise(self) -> bool:
        return 1 < self.groups == self.output.shape[1]

    def _grouped(self, weight: Array) -> Array:
        if self.groups == 1:
            return weight
        return np.reshape(weight, (self.groups, -1, *weight.shape[1:]), copy=False)


@dataclass(frozen=True)
class TransposedConvolution:
    """Its forward pass is the backward pass of a convolution from its output to its input."""

    adjoint: Convolution
    output: Layout

    def __call__(self, x: Array, weight: Array) -> Result:
        x = converted(x, self.adjoint.output)

        def backward(dy: Array, wanted: Sequence[bool]) -> tuple[Array | None, Array | None]:
            dy = converted(dy, self.output)
            dw = self.adjoint.weight_gradient(dy, x, weight.shape) if wanted[1] else None
            return self.adjoint(dy, weight)[0] if wanted[0] else None, dw

        return self.adjoint.input_gradient(x, weight, self.output), backward


def _on_one_position(x: Array, weight: Array) -> Result:
    """Convolve a 1x1 map, as in squeeze-excite and in heads, by a matrix product.

    oneDNN's convolution would spend most of its time on reordering the weights.
    """
    rows = converted(x, row_major(x.shape, F32))[..., 0, 0]
    matrix = weight[..., 0, 0]

    def backward(dy: Array, wanted: Sequence[bool]) -> tuple[Array | None, Array | None]:
        dy = converted(dy, row_major(dy.shape, F32))[..., 0, 0]
        return (
            _product(dy, matrix) if wanted[0] else None,
            _product(dy.T, rows) if wanted[1] else None,
        )

    return _product(rows, matrix.T), backward


def _product(a: Array, b: Array) -> Array:
    """Return the product of two matrices as a batch of 1x1 maps."""
    return multiply_strided(a, b, F32)[..., None, None]
