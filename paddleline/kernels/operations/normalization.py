"""Batch norm, layer norm and softmax."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paddleline.kernels.layouts import F32, Array, Layout, channels_last, row_major
from paddleline.kernels.onednn import BACKWARD, FORWARD, Algorithm, PostOp, vector_length
from paddleline.kernels.operations.operation import Epilogue, Result
from paddleline.kernels.primitives import converted, primitive

_STORED_STATISTICS, _SCALE_AND_SHIFT, _THEN_RELU = 1, 6, 8


@dataclass(frozen=True)
class BatchNorm:
    epsilon: float
    momentum: float | None  # with none, the stored statistics are used
    relu: bool = False

    def __call__(
        self, x: Array, mean: Array, variance: Array, scale: Array, shift: Array
    ) -> Result:
        x = converted(x, layout := channels_last(x.shape, x.dtype))
        flags = _SCALE_AND_SHIFT | _THEN_RELU * self.relu
        statistics = {"mean": mean, "variance": variance}
        if self.momentum is None:
            flags |= _STORED_STATISTICS
        else:
            statistics = {name: np.empty_like(mean) for name in statistics}
        inner = _in_whole_vectors(layout)
        settings = inner, inner, self.epsilon, flags
        forward = primitive("batch_normalization_forward", FORWARD, *settings)
        shared = {"src": x, "scale": scale, "workspace": forward.workspace(), **statistics}
        forward(shift=shift, dst=(y := layout.empty()), **shared)
        if self.momentum is not None:
            for stored, seen in zip((mean, variance), statistics.values(), strict=True):
                stored += (1 - self.momentum) * (seen - stored)

        def backward(dy: Array, _: Sequence[bool]) -> tuple[Array | None, ...]:
            dx, dscale, dshift = layout.empty(), np.empty_like(scale), np.empty_like(shift)
            back = primitive("batch_normalization_backward", BACKWARD, inner, *settings, forward)
            back(diff_dst=dy, diff_src=dx, diff_scale=dscale, diff_shift=dshift, **shared)
            return dx, None, None, dscale, dshift

        return y, backward

    def epilogue(
        self, output: Layout, mean: Array, variance: Array, scale: Array, shift: Array
    ) -> Epilogue:
        layout, gain = (
            row_major((1, len(mean), 1, 1), F32),
            scale / np.sqrt(variance + self.epsilon),
        )
        steps = (Algorithm.MULTIPLY, gain), (Algorithm.ADD, shift - mean * gain)
        return [(PostOp(how, operand=layout), by.reshape(layout.shape)) for how, by in steps]


@dataclass(frozen=True)
class LayerNorm:
    """Over the last axis."""

    epsilon: float

    def __call__(self, x: Array, scale: Array, shift: Array) -> Result:
        x, rows = converted(x, layout := row_major(x.shape, x.dtype)), row_major(x.shape[:-1], F32)
        settings = layout, layout, rows, self.epsilon, _SCALE_AND_SHIFT
        forward = primitive("layer_normalization_forward", FORWARD, *settings)
        statistics = {"mean": rows.empty(), "variance": rows.empty()}
        shared = {"src": x, "scale": scale, "shift": shift, **statistics}
        forward(dst=(y := layout.empty()), **shared)

        def backward(dy: Array, _: Sequence[bool]) -> tuple[Array, ...]:
            dx, dscale, dshift = layout.empty(), np.empty_like(scale), np.empty_like(shift)
            back = primitive("layer_normalization_backward", BACKWARD, layout, *settings, forward)
            back(diff_dst=dy, diff_src=dx, diff_scale=dscale, diff_shift=dshift, **shared)
            return dx, dscale, dshift

        return y, backward


def softmax(x: Array) -> Result:
    """Over the last axis."""
    layout, axis = row_major(x.shape, x.dtype), x.ndim - 1
    forward = primitive("softmax_forward", FORWARD, Algorithm.SOFTMAX, layout, layout, axis)
    forward(src=x, dst=(y := layout.empty()))

    def backward(dy: Array, _: Sequence[bool]) -> list[Array]:
        back = primitive("softmax_backward", Algorithm.SOFTMAX, *[layout] * 3, axis, forward)
        back(saved_dst=y, diff_dst=dy, diff_src=(dx := layout.empty()))
        return [dx]

    return y, backward


def _in_whole_vectors(layout: Layout) -> Layout:
    """Other widths are padded on the way. Batch norm would take twenty times as long on them."""
    length = vector_length()
    return layout._replace(steps=f"aBcd{length}b") if layout.shape[1] % length else layout
