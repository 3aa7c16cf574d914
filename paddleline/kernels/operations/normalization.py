"""Batch norm, instance norm, layer norm and softmax."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paddleline.kernels.layouts import F32, Array, Layout, channels_last, row_major
from paddleline.kernels.onednn import BACKWARD, FORWARD, Algorithm, PostOp, vector_length
from paddleline.kernels.operations.operation import Epilogue, Result
from paddleline.kernels.primitives import converted, primitive

# oneDNN's normalization flags.
_STORED_STATISTICS = 1
_SCALE_AND_SHIFT = 6
_THEN_RELU = 8


@dataclass(frozen=True)
class BatchNorm:
    epsilon: float
    momentum: float | None  # None normalizes by the stored statistics, and does not update them
    relu: bool = False

    def __call__(
        self, x: Array, mean: Array, variance: Array, scale: Array, shift: Array
    ) -> Result:
        layout = channels_last(x.shape, x.dtype)
        x = converted(x, layout)
        flags = _SCALE_AND_SHIFT | (_THEN_RELU if self.relu else 0)
        statistics = {"mean": mean, "variance": variance}
        if self.momentum is None:
            flags |= _STORED_STATISTICS
        else:
            statistics = {name: np.empty_like(mean) for name in statistics}
        padded = _in_whole_vectors(layout)
        settings = padded, padded, self.epsilon, flags
        forward = primitive("batch_normalization_forward", FORWARD, *settings)
        shared = {"src": x, "scale": scale, "workspace": forward.workspace(), **statistics}
        y = layout.empty()
        forward(shift=shift, dst=y, **shared)
        if self.momentum is not None:
            for stored, seen in zip((mean, variance), statistics.values(), strict=True):
                stored += (1 - self.momentum) * (seen - stored)

        def backward(dy: Array, _: Sequence[bool]) -> tuple[Array | None, ...]:
            dx = layout.empty()
            dscale, dshift = np.empty_like(scale), np.empty_like(shift)
            back = primitive("batch_normalization_backward", BACKWARD, padded, *settings, forward)
            back(diff_dst=dy, diff_src=dx, diff_scale=dscale, diff_shift=dshift, **shared)
            return dx, None, None, dscale, dshift

        return y, backward

    def epilogue(
        self, output: Layout, mean: Array, variance: Array, scale: Array, shift: Array
    ) -> Epilogue:
        layout = row_major((1, len(mean), 1, 1), F32)
        gain = scale / np.sqrt(variance + self.epsilon)
        offset = shift - mean * gain
        return [
            (PostOp(Algorithm.MULTIPLY, operand=layout), gain.reshape(layout.shape)),
            (PostOp(Algorithm.ADD, operand=layout), offset.reshape(layout.shape)),
        ]


@dataclass(frozen=True)
class InstanceNorm:
    """A batch norm of each image. oneDNN's group norm has only a reference backward pass."""

    epsilon: float
    relu: bool = False

    def __call__(self, x: Array, scale: Array, shift: Array) -> Result:
        layout = channels_last(x.shape, x.dtype)
        norm = BatchNorm(self.epsilon, 1, self.relu)
        unused = np.zeros_like(scale)
        images = np.split(converted(x, layout), len(x))
        results, passes = zip(
            *(norm(own, unused, unused, scale, shift) for own in images), strict=True
        )

        def backward(dy: Array, wanted: Sequence[bool]) -> tuple[Array, ...]:
            pairs = zip(passes, np.split(converted(dy, layout), len(dy)), strict=True)
            dx, _, _, dscale, dshift = zip(*(back(own, wanted) for back, own in pairs), strict=True)
            return np.concatenate(dx, out=layout.empty()), np.sum(dscale, 0), np.sum(dshift, 0)

        return np.concatenate(results, out=layout.empty()), backward


@dataclass(frozen=True)
class LayerNorm:
    """Over the last axis."""

    epsilon: float

    def __call__(self, x: Array, scale: Array, shift: Array) -> Result:
        layout = row_major(x.shape, x.dtype)
        x = converted(x, layout)
        rows = row_major(x.shape[:-1], F32)
        settings = layout, layout, rows, self.epsilon, _SCALE_AND_SHIFT
        forward = primitive("layer_normalization_forward", FORWARD, *settings)
        statistics = {"mean": rows.empty(), "variance": rows.empty()}
        shared = {"src": x, "scale": scale, "shift": shift, **statistics}
        y = layout.empty()
        forward(dst=y, **shared)

        def backward(dy: Array, _: Sequence[bool]) -> tuple[Array, ...]:
            dx = layout.empty()
            dscale, dshift = np.empty_like(scale), np.empty_like(shift)
            back = primitive("layer_normalization_backward", BACKWARD, layout, *settings, forward)
            back(diff_dst=dy, diff_src=dx, diff_scale=dscale, diff_shift=dshift, **shared)
            return dx, dscale, dshift

        return y, backward


def softmax(x: Array) -> Result:
    """Over the last axis."""
    layout = row_major(x.shape, x.dtype)
    axis = x.ndim - 1
    forward = primitive("softmax_forward", FORWARD, Algorithm.SOFTMAX, layout, layout, axis)
    y = layout.empty()
    forward(src=x, dst=y)

    def backward(dy: Array, _: Sequence[bool]) -> list[Array]:
        if vector_length() < 16 and dy.dtype == F32:  # oneDNN has only its reference kernel here
            dx = dy - np.vecdot(dy, y)[..., None]
            return [np.multiply(dx, y, out=dx)]
        back = primitive("softmax_backward", Algorithm.SOFTMAX, *[layout] * 3, axis, forward)
        dx = layout.empty()
        back(saved_dst=y, diff_dst=dy, diff_src=dx)
        return [dx]

    return y, backward


def _in_whole_vectors(layout: Layout) -> Layout:
    """Pad the channels to whole vectors, without which batch norm takes twenty times as long."""
    length = vector_length()
    return layout._replace(steps=f"aBcd{length}b") if layout.shape[1] % length else layout
