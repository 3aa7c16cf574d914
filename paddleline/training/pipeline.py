"""Pipeline parallelism: each process holds some of a transformer's blocks on its device.

Every process has the whole model, with the others' weights in the host's memory, and reads the same
batch. So only the tokens' states travel, and Fleet's 1F1B schedule moves them.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from paddleline.data.cache import Batch
from paddleline.data.tensors import sample_count
from paddleline.errors import UserError
from paddleline.models.device_tensors import in_float32, upload
from paddleline.models.model import Model, Transformer
from paddleline.training.precision import mixed_precision
from paddleline.training.process_group import ProcessGroup

MICRO_BATCHES = 4  # for each stage, which keeps a stage idle for under a fifth of a step


def transformer_of(model: Model, stages: int) -> Any:
    found = [layer for layer in model.sublayers() if isinstance(layer, Transformer)]
    name = model.info.architecture
    if not found:
        raise UserError(
            f"train.pipeline_stages needs a text encoder or a ViT, and {name} is neither."
        )
    if len(found[0].blocks) < stages:
        raise UserError(
            f"train.pipeline_stages is {stages}, but {name} has {len(found[0].blocks)} blocks."
        )
    return found[0]


def fleet_strategy(stages: int, processes: int) -> Any:
    from paddle.distributed import fleet

    strategy = fleet.DistributedStrategy()
    if stages > 1:
        strategy.hybrid_configs = {"dp_degree": processes // stages, "pp_degree": stages}
        strategy.hybrid_configs = {"pp_configs": {"use_batch_p2p_comm": False}}  # gloo needs it
        strategy.pipeline_configs = {"p2p_cache_shape": False}  # batches of texts differ in length
    return strategy


class PipelineStage:
    """This process's place in the pipeline. The model must be on the CPU when it is made.

    From then on the model runs through all stages, so every process must run it alike.
    """

    def __init__(self, model: Model, group: ProcessGroup, strategy: Any) -> None:
        from paddle.distributed import fleet

        self.group = group
        self._model = model
        self._transformer = transformer = transformer_of(model, group.size)
        self._embed = transformer.embed
        blocks = list(transformer.blocks)
        shares = np.array_split(range(len(blocks)), group.size)
        self._blocks = [blocks[place] for place in shares[group.rank]]
        self._owners = _owners(model, [[blocks[place] for place in own] for own in shares])
        self._received: Tensor | None = None
        self._place_weights()
        transformer.embed = self._embedded
        transformer.blocks.forward = self._through_blocks

        if paddle.get_device() == "cpu":
            paddle.distributed.ParallelEnv._device_id = 0  # PipelineLayer asks for it
        stages = [lambda states: self._run_next(states)] * group.size
        layer = fleet.meta_parallel.PipelineLayer(stages, group.size, loss_fn=lambda loss, _: loss)
        self._schedule = fleet.meta_parallel.PipelineParallel(
            layer, fleet.get_hybrid_communicate_group(), strategy
        )
        self._run_next: Callable[[Tensor | None], Tensor]

    @property
    def is_last(self) -> bool:
        return self.group.rank == self.group.size - 1

    def own(self, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Those that this process keeps up to date. The last stage has the objective's."""
        last = self.group.size - 1
        return {
            key: tensor
            for key, tensor in tensors.items()
            if self._owners.get(tensor.name, last) == self.group.rank
        }

    def backward(self, batches: Sequence[Batch], loss: Callable[[int], Tensor], amp: str) -> None:
        """Add up the gradients of the micro-batches. `loss` is given the number of each."""
        counts = [sample_count(batch.inputs) for batch in batches]
        numbers = iter(range(len(batches)))

        def run_next(states: Tensor | None) -> Tensor:
            number = next(numbers)
            self._received = None if states is None else states[: counts[number]]
            try:
                if self.is_last:
                    return loss(number) * len(batches)  # Fleet takes the mean
                with mixed_precision(amp):
                    states = self._states_of(batches[number])
            finally:
                self._received = None
            # Fleet expects all micro-batches of a step to have one shape.
            missing = max(counts) - counts[number]
            return paddle.concat([states, states[:missing] * 0]) if missing else states

        self._run_next = run_next
        self._schedule.accumulate_steps = len(batches)
        self._schedule._init_user_hooks()  # which count the micro-batches
        self._schedule.forward_backward_pipeline(iter([(None, None)] * len(batches)))

    def clip(self, parameters: list[Tensor], norm: float) -> None:
        """By the norm of all stages' gradients, where an optimizer sees only its own."""
        gradients = [p.grad for p in parameters if p.grad is not None]
        squares = self.group.sum(sum(gradient.square().sum() for gradient in gradients))
        factor = norm / squares.sqrt().clip(min=norm)
        with paddle.no_grad():
            for gradient in gradients:
                gradient.multiply_(factor)

    def _place_weights(self) -> None:
        """The head is on every device, as each process scores the model for itself."""
        for tensor in (*self._model.parameters(), *self._model.buffers()):
            if self._owners.get(tensor.name, self.group.rank) == self.group.rank:
                moved = upload(tensor.numpy())
                tensor.get_tensor()._share_data_with(moved.get_tensor())  # as `Layer.to` does

    def _states_of(self, batch: Batch) -> Tensor:
        inputs = self._model.normalized(*self._model.uploaded(batch.inputs))
        arguments = self._transformer.block_arguments(*inputs)
        return self._through_own(self._embedded(*inputs), *arguments)

    def _embedded(self, *inputs: Tensor) -> Tensor | None:
        return self._embed(*inputs) if self.group.rank == 0 else self._received

    def _through_own(self, states: Tensor, *arguments: Tensor) -> Tensor:
        for block in self._blocks:
            states = block(states, *arguments)
        return in_float32([states])[0]

    def _through_blocks(self, states: Tensor, *arguments: Tensor) -> Tensor:
        if self._received is not None:  # the last stage, in training
            return self._through_own(states, *arguments)
        for rank in range(self.group.size):
            own = self._through_own(states, *arguments) if rank == self.group.rank else None
            states = self.group.broadcast(own, rank)
        return states


def _owners(model: Model, stages: list[list[Any]]) -> dict[str, int]:
    """The stage of each block's parameter, by its name. Those before the blocks are the first's."""
    owners = {
        parameter.name: rank
        for rank, blocks in enumerate(stages)
        for block in blocks
        for parameter in block.parameters()
    }
    names = [parameter.name for parameter in model.parameters()]
    return dict.fromkeys(names[: names.index(next(iter(owners)))], 0) | owners
