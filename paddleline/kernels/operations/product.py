"""Matrix products, of linear layers and of attention."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paddleline.kernels.layouts import F32, Array, Layout, row_major
from paddleline.kernels.onednn import PostOp, vector_length
from paddleline.kernels.operations.operation import Epilogue, Result, unzipped
from paddleline.kernels.operations.views import reshaped
from paddleline.kernels.primitives import converted, primitive


@dataclass(frozen=True)
class Product:
    """The product of two stacks of matrices, or of one stack and a weight matrix."""

    output: Layout
    transposed: bool  # whether the second factor is stored transposed

    def __call__(self, x: Array, other: Array, then: Epilogue = ()) -> Result:
        dtype = self.output.dtype
        shape = x.shape
        is_weight = other.ndim == 2

        def oriented(matrix: Array) -> Array:
            return matrix.mT if self.transposed else matrix

        def stacked(values: Array) -> Array:
            values = converted(values, row_major(values.shape, dtype))
            return values.reshape(-1, values.shape[-1]) if is_weight else values

        x = stacked(x)
        other = oriented(other)
        if is_weight:
            then = [_for_rows(*step) for step in then]
        y = multiply(x, other, dtype, dtype, then)

        def backward(dy: Array, wanted: Sequence[bool]) -> tuple[Array | None, Array | None]:
            dy = stacked(dy)
            return (
                multiply(dy, other.mT, dtype, dtype).reshape(shape) if wanted[0] else None,
                oriented(multiply(x.mT, dy, dtype, other.dtype)) if wanted[1] else None,
            )

        return y.reshape(self.output.shape), backward


def multiply(a: Array, b: Array, dtype: np.dtype, result: np.dtype, then: Epilogue = ()) -> Array:
    output = row_major((*b.shape[:-2], a.shape[-2], b.shape[-1]), result)
    post_ops, operands = unzipped(then)
    factors = _as_factor(a, dtype), _as_factor(b, dtype)
    product = primitive("matmul", *factors, None, output, then=post_ops)
    y = output.empty()
    product(*operands, src=a, weights=b, dst=y)
    return y


def multiply_strided(a: Array, b: Array, result: np.dtype) -> Array:
    """Multiply two matrices of one type, without copying one that is transposed or has gaps."""
    output = row_major((len(a), b.shape[1]), result)
    product = primitive("matmul", Layout.of(a), Layout.of(b), None, output)
    y = output.empty()
    product(src=a, weights=b, dst=y)
    return y


def column_sums(x: Array) -> Array:
    """Sum each matrix's columns in float32, by a product: oneDNN reduces only rows quickly."""
    ones = np.ones((*x.shape[:-2], 1, x.shape[-2]), F32)
    return multiply(ones, x, x.dtype, F32)


def _as_factor(x: Array, dtype: np.dtype) -> Layout:
    """Without AVX-512, oneDNN packs each factor anyway, so it takes a transposed one for free."""
    is_transposed = x.ndim == 2 and x.flags.f_contiguous and min(x.shape) > 1
    if is_transposed and x.dtype == dtype and vector_length() < 16:
        return Layout.of(x)
    return row_major(x.shape, dtype)


def _for_rows(post_op: PostOp, operand: Array | None) -> tuple[PostOp, Array | None]:
    """Flatten a post-op's operand to one matrix, as the product's input was."""
    if operand is None:
        return post_op, None
    rows = reshaped(operand, (operand.size // operand.shape[-1], operand.shape[-1]))
    return post_op._replace(operand=row_major(rows.shape, rows.dtype)), rows
