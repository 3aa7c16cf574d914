"""Paddle's float32 tensors as arrays and back, sharing their memory."""

from types import SimpleNamespace

import numpy as np
import paddle

from paddleline.kernels.layouts import F32, Array, row_major
from paddleline.kernels.primitives import converted

_FLOAT32 = F32.str
_CPU = paddle.CPUPlace()


def as_array(tensor: paddle.Tensor) -> Array:
    interface = {
        "data": (tensor.data_ptr(), False),
        "shape": tuple(tensor.shape),
        "strides": None if tensor.is_contiguous() else _byte_strides(tensor),
        "typestr": _FLOAT32,
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=tensor))


def as_tensor(x: Array) -> paddle.Tensor:
    plain = converted(x, row_major(x.shape, F32))
    return paddle.Tensor(value=plain, place=_CPU, persistable=False, zero_copy=True)


def _byte_strides(tensor: paddle.Tensor) -> tuple[int, ...]:
    return tuple(step * F32.itemsize for step in tensor.strides)
