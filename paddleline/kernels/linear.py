"""Linear layers on oneDNN. The MKL in Paddle's wheel is slow on processors other than Intel's."""

from functools import cache

import paddle

from paddleline.kernels.onednn import DataType, Transposed
from paddleline.kernels.weighted import Plan, Weighted


class _Linear(Plan):
    operation = "inner_product"


_plan = cache(_Linear)


def linear(
    x: paddle.Tensor, weight: paddle.Tensor, bias: paddle.Tensor | None, dtype: DataType
) -> paddle.Tensor:
    inputs, outputs = weight.shape
    rows = x.reshape([-1, inputs])
    shapes = (len(rows), inputs), Transposed((outputs, inputs)), (len(rows), outputs)
    product = Weighted.apply(rows, weight, bias, _plan(*shapes, bias is not None, dtype))
    return product.reshape([*x.shape[:-1], outputs])
