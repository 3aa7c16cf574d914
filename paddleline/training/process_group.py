"""The processes that train one model together, as one of them sees it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import paddle
from paddle import Tensor, distributed

from paddleline.data.tensors import Tensors


@dataclass(frozen=True)
class ProcessGroup:
    rank: int = 0
    size: int = 1

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum over all processes. Every one of them must call it."""
        if self.size == 1:
            return values
        tensor = paddle.to_tensor(values)
        distributed.all_reduce(tensor)
        summed: np.ndarray = tensor.numpy()
        return summed

    def own_rows(self, count: int) -> range:
        return range(self.rank, count, self.size)

    def gather(self, own: Tensors, count: int) -> Tensors:
        """All `count` rows, from every process's `own_rows`. Every one of them must call it."""
        if self.size == 1:
            return own
        whole = {}
        for name, values in own.items():
            spread = np.zeros((count, *values.shape[1:]), np.float64)  # which holds integers too
            spread[self.own_rows(count)] = values
            whole[name] = self.total(spread).astype(values.dtype)
        return whole

    def average(self, tensors: Iterable[Tensor]) -> None:
        """Replace each tensor by its mean over the processes."""
        tensors = list(tensors)
        if self.size == 1 or not tensors:
            return
        with paddle.no_grad():
            flat = paddle.concat([tensor.flatten() for tensor in tensors])
            distributed.all_reduce(flat)
            means = (flat / self.size).split([tensor.size for tensor in tensors])
            for tensor, mean in zip(tensors, means, strict=True):
                paddle.assign(mean.reshape(tensor.shape), tensor)

    def average_gradients(self, parameters: list[Tensor]) -> None:
        """In a few fused buffers."""
        if self.size > 1:
            from paddle.distributed.fleet.utils import hybrid_parallel_util as fleet_utils

            fleet_utils.fused_allreduce_gradients(parameters, None)


ALONE = ProcessGroup()
