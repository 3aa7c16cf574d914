"""The processes that train one model together, as one of them sees it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import paddle
from paddle import Tensor, distributed

from paddleline.data.tensors import Tensors
from paddleline.models.device_tensors import upload


@dataclass(frozen=True)
class ProcessGroup:
    """Each method that combines values must be called by every process of the group."""

    rank: int = 0
    size: int = 1
    handle: Any = None  # Paddle's `Group`

    @classmethod
    def of(cls, handle: Any) -> "ProcessGroup":
        return cls(handle.rank, handle.nranks, handle) if handle.nranks > 1 else cls()

    def sum(self, values: Tensor) -> Tensor:
        """It stays on the device, so the host does not wait."""
        if self.size == 1:
            return values
        summed = values.flatten().clone()
        distributed.all_reduce(summed, group=self.handle)
        return summed.reshape(values.shape)

    def broadcast(self, values: Tensor | None, source: int) -> Tensor:
        """`values` are those of the process `source`, and None on the others."""
        shape, dtype = self._from(source, values is not None and (values.shape, values.dtype.name))
        shared = paddle.zeros(shape, dtype.lower()) if values is None else values.contiguous()
        distributed.broadcast(shared, self.handle.ranks[source], self.handle)
        return shared

    def merged(self, own: dict[str, Tensor]) -> Tensors:
        """Every process's tensors, on the host. They pass through the device one at a time."""
        if self.size == 1:
            return {key: tensor.numpy() for key, tensor in own.items()}
        return {
            key: self.broadcast(
                upload(own[key].numpy()) if rank == self.rank else None, rank
            ).numpy()
            for rank in range(self.size)
            for key in self._from(rank, list(own))
        }

    def _from(self, source: int, value: Any) -> Any:
        everyones: list[Any] = []
        distributed.all_gather_object(everyones, value, self.handle)
        return everyones[source]

    def own_rows(self, count: int) -> range:
        return range(self.rank, count, self.size)

    def first_in_batch(self, batch_size: int) -> int:
        """Where this process's run of samples starts, as the loader deals a batch out."""
        each, spare = divmod(batch_size, self.size)
        return self.rank * each + min(self.rank, spare)

    def gather(self, own: Tensors, count: int) -> Tensors:
        """All `count` rows, from every process's `own_rows`."""
        if self.size == 1:
            return own
        whole = {}
        for name, values in own.items():
            spread = np.zeros((count, *values.shape[1:]), values.dtype)
            spread[self.own_rows(count)] = values
            # Only one process's bytes are not zero, and every device can add up 32-bit integers.
            words = np.frombuffer(spread.tobytes() + bytes(4 - spread.nbytes % 4), np.int32)
            summed = self.sum(upload(words)).numpy()
            whole[name] = np.frombuffer(summed, values.dtype, spread.size).reshape(spread.shape)
        return whole

    def average(self, tensors: Iterable[Tensor]) -> None:
        """Replace each tensor by its mean over the processes."""
        tensors = list(tensors)
        if self.size == 1 or not tensors:
            return
        with paddle.no_grad():
            # A device that lacks a kernel leaves its result on the CPU.
            flat = paddle.concat([tensor.flatten() for tensor in tensors]).to(paddle.get_device())
            flat = self.sum(flat)
            means = (flat / self.size).split([tensor.size for tensor in tensors])
            for tensor, mean in zip(tensors, means, strict=True):
                paddle.assign(mean.reshape(tensor.shape), tensor)

    def average_gradients(self, parameters: list[Tensor]) -> None:
        """In a few fused buffers."""
        if self.size > 1:
            from paddle.distributed.fleet.utils import hybrid_parallel_util as fleet_utils

            fleet_utils.fused_allreduce_gradients_with_group(parameters, self.handle)


ALONE = ProcessGroup()
