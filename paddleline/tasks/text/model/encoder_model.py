"""What the models of all tasks with texts share."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
import paddle
from paddle import Tensor, nn

from paddleline.console import console
from paddleline.data.tensors import Tensors, padded_to
from paddleline.kernels.accelerate import accelerated
from paddleline.kernels.params import Kernels
from paddleline.models.device_tensors import in_float32, upload
from paddleline.models.model import Model
from paddleline.models.onnx_graph import last_weighted_node
from paddleline.tasks.text.data.params import MASK
from paddleline.tasks.text.data.split import TextSplit
from paddleline.tasks.text.model.encoder import TextNetwork
from paddleline.tasks.text.model.thinning import with_fewer_heads, with_fewer_layers
from paddleline.tasks.text.model.vocabulary import narrowed

WORDS = "encoder.words.weight"
_JUDGED_TEXTS = 48  # on which layers and heads are ranked


class EncoderModel(Model):
    pooled: ClassVar[bool]

    def network_factory(self, architecture: str) -> Callable[..., nn.Layer]:
        return partial(TextNetwork, pooled=self.pooled)

    @cached_property
    def heads(self) -> list[str]:
        return ["logits"]

    def float_nodes(self, graph: Any) -> list[str]:
        return [last_weighted_node(graph).name]

    def uploaded(self, inputs: Tensors | np.ndarray) -> list[Tensor]:
        assert isinstance(inputs, dict)
        count, length = inputs[MASK].shape
        longer = _usual_length(length) if count > 1 or self.training else length
        return super().uploaded({name: padded_to(inputs[name], longer, 1) for name in inputs})

    def logits_and_states(self, inputs: Tensors) -> list[Tensor]:
        length = inputs[MASK].shape[1]
        outputs = in_float32(self.all_outputs(*self.uploaded(inputs)))
        return [own[:, :length] if own.ndim == 3 else own for own in outputs]

    def outputs_for(self, inputs: Tensors | np.ndarray) -> list[Tensor]:
        assert isinstance(inputs, dict)
        return self.logits_and_states(inputs)[:1]

    def token_states(self, inputs: Tensors) -> Tensor:
        """A row for each token that is no padding."""
        return without_padding(self.logits_and_states(inputs)[1], inputs[MASK])

    def before_pruning(self, params: Any, split: TextSplit, kernels: Kernels) -> tuple[Self, Self]:
        teacher = self.with_fewer_tokens(params.vocabulary, split)
        batches = split.sample_inputs(teacher.info.preprocessing, _JUDGED_TEXTS, 4)
        blocks = teacher.network.encoder.blocks
        usual = math.sqrt(params.macs)
        layers = max(1, round(len(blocks) * (params.layers or usual)))
        heads = max(1, round(blocks[0].heads * (params.heads or usual)))
        if "reach" in teacher.info.options:  # all layers share one bias for each head
            heads = blocks[0].heads
        console.print(
            f"keeping {layers} of {len(blocks)} layers, {heads} of {blocks[0].heads} heads and "
            f"{teacher.info.options['words']:,} of {self.info.options['words']:,} tokens"
        )
        with accelerated(teacher, kernels):
            shallower = with_fewer_layers(teacher, layers, batches)
        return teacher, with_fewer_heads(shallower, heads, batches)

    def with_fewer_tokens(self, common: int | None, split: TextSplit) -> Self:
        if not common:
            return self
        rules = self.info.preprocessing
        tokenizer, rows = narrowed(rules.tokenizer, map(split.text, range(len(split))), common)
        weights = self.weights()
        return self.with_weights(
            weights | {WORDS: weights[WORDS][rows]},
            options=self.info.options | {"words": len(rows)},
            preprocessing=rules.model_copy(update={"tokenizer": tokenizer}),
        )


def without_padding(values: Tensor, mask: np.ndarray) -> Tensor:
    """From (texts, tokens, ...) to a row for each token at which the mask is not 0."""
    return paddle.gather(values.flatten(0, 1), upload(np.flatnonzero(mask)))


def _usual_length(tokens: int) -> int:
    """The CPU kernels are compiled for each shape, so lengths go up in steps of about a fifth."""
    step = max(4, 2 ** (tokens.bit_length() - 3))
    return step * math.ceil(tokens / step)
