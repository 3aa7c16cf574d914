"""Makes tensors on the default device, in ways that do not make the host wait for it.

An accelerator works through a queue. The host waits for that queue to empty whenever it reads a
value, copies from pageable memory, or needs a shape that depends on values.
"""

from collections.abc import Iterable

import numpy as np
import paddle
from paddle import Tensor


def upload(values: np.ndarray) -> Tensor:
    if paddle.get_device().startswith("gpu"):
        return paddle.to_tensor(values, place=paddle.CUDAPinnedPlace()).cuda(blocking=False)
    return paddle.to_tensor(values)


def floats(values: np.ndarray) -> Tensor:
    return upload(np.asarray(values, np.float32))


def in_float32(tensors: Iterable[Tensor]) -> list[Tensor]:
    """Mixed precision leaves a network's outputs in 16 bits, where a sigmoid soon rounds to 1."""
    is_half = (paddle.float16, paddle.bfloat16).__contains__
    return [x.astype("float32") if is_half(x.dtype) else x for x in tensors]


def sums_at(places: Tensor, values: Tensor, length: int) -> Tensor:
    """A weighted `bincount` of a known length, which gives no gradient."""
    zeros = paddle.zeros([length], values.dtype)
    # `paddle.put_along_axis` would check the places on the host.
    return paddle._C_ops.put_along_axis(zeros, places, values.detach(), 0, "add", True)
