from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from paddleline.kernels.layouts import F32, Array, Layout, Shape, channels_last, row_major
from paddleline.kernels.onednn import FORWARD, Algorithm
from paddleline.kernels.operations.operation import Epilogue, Result, unzipped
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

    def __call__(self, x: Array, weight: Array, then: Epilogue = ()) -> Result:
        sides = x.shape[2:], weight.shape[2:], self.output.shape[2:]
        if not then and self.groups == 1 and set(sides) == {(1, 1)}:
            return _on_one_position(x, weight)
        dtype, filters = self.output.dtype, self._grouped(weight)
        x = converted(x, source := channels_last(x.shape, dtype))
        ends, (post_ops, operands) = (source, Layout(filters.shape, dtype)), unzipped(then)
        settings = FORWARD, Algorithm.DIRECT, *ends, None, *self._window
        forward = primitive("convolution_forward", *settings, then=post_ops)
        forward(*operands, src=x, weights=filters, dst=(y := self.output.empty()))

        def backward(dy: Array, wanted: Sequence[bool]) -> tuple[Array | None, Array | None]:
            dy, dx, dw = converted(dy, self.output), None, None
            if wanted[1]:  # a sum over the whole batch, so it is kept in float32
                dw = row_major(weight.shape, F32).empty()
                is_wide = self._is_depthwise and weight.shape[3] > _STRIP and not any(self.gaps)
                (self._in_strips if is_wide else self._weight_gradient)(x, dy, dw)
            if wanted[0]:
                # That kernel takes one group at a time, and thirty times as long.
                slow = "brgconv_strided" if self._is_depthwise else None
                settings = Algorithm.DIRECT, *ends, *self._window, forward
                back = primitive("convolution_backward_data", *settings, avoid=slow)
                back(diff_dst=dy, weights=filters, diff_src=(dx := source.empty()))
            return dx, dw

        return y, backward

    def _weight_gradient(self, x: Array, dy: Array, dw: Array) -> None:
        source, dw = channels_last(x.shape, x.dtype), self._grouped(dw)
        settings = Algorithm.DIRECT, source, Layout(dw.shape, x.dtype), None, *self._window
        hint = primitive("convolution_forward", FORWARD, *settings)
        settings = Algorithm.DIRECT, source, Layout(dw.shape, F32), None, *self._window
        primitive("convolution_backward_weights", *settings, hint)(
            src=x, diff_dst=dy, diff_weights=dw
        )

    def _in_strips(self, x: Array, dy: Array, dw: Array) -> None:
        """A few columns of the filter at a time, each against the part of the input it meets."""
        unpadded = replace(self, before=(0, 0), after=(0, 0))
        (top, left), (rows, columns) = self.before, x.shape[2:]
        reach = (dy.shape[3] - 1) * self.strides[1]
        for first in range(0, dw.shape[3], _STRIP):
            strip = dw[..., first : first + _STRIP]
            shape = *x.shape[:2], top + rows + self.after[0], reach + strip.shape[3]
            (seen := channels_last(shape, x.dtype).empty()).fill(0)
            shift = first - left
            start, stop = max(0, shift), min(columns, shift + shape[3])
            if start < stop:
                copy(x[..., start:stop], seen[:, :, top : top + rows, start - shift : stop - shift])
            unpadded._weight_gradient(seen, dy, strip)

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


def _on_one_position(x: Array, weight: Array) -> Result:
    """As in squeeze-excite and in heads. A convolution would mostly reorder its weights."""
    rows, matrix = converted(x, row_major(x.shape, F32))[..., 0, 0], weight[..., 0, 0]

    def backward(dy: Array, wanted: Sequence[bool]) -> tuple[Array | None, Array | None]:
        dy = converted(dy, row_major(dy.shape, F32))[..., 0, 0]
        return (
            _product(dy, matrix) if wanted[0] else None,
            _product(dy.T, rows) if wanted[1] else None,
        )

    return _product(rows, matrix.T), backward


def _product(a: Array, b: Array) -> Array:
    """Reads a transposed factor where it lies."""
    output = row_major((len(a), b.shape[1]), F32)
    product = primitive("matmul", Layout.of(a), Layout.of(b), None, output)
    product(src=a, weights=b, dst=(y := output.empty()))
    return y[..., None, None]
