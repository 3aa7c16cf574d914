"""BERT's encoder (Devlin et al., 2018), shared by MiniLM, DistilBERT, RoBERTa, ERNIE and MPNet."""

from typing import Any

import paddle
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.models.model import Transformer

ACTIVATIONS = {"gelu": nn.GELU, "relu": nn.ReLU}
_HIDDEN = 1e4  # taken from the attention that padding gets


class TextNetwork(nn.Layer):
    """Gives logits for the mean of the tokens' states or, unless `pooled`, for each; then those."""

    def __init__(self, outputs: int, pooled: bool, **shape: Any) -> None:
        super().__init__()
        self._pooled = pooled
        self.encoder = Encoder(**shape)
        self.logits = nn.Linear(shape["width"], outputs, nn.initializer.Normal(std=0.02))

    def forward(self, ids: Tensor, mask: Tensor, segments: Tensor) -> list[Tensor]:
        states = self.encoder(ids, mask, segments)
        return [self.logits(mean_state(states, mask) if self._pooled else states), states]


def mean_state(states: Tensor, mask: Tensor) -> Tensor:
    weights = mask.astype("float32").unsqueeze(2)
    return (states * weights).sum(1) / weights.sum(1)


class Encoder(Transformer):
    def __init__(
        self,
        words: int,
        positions: int,
        segments: int,
        width: int,
        depth: int,
        head_width: int,
        hidden: int,
        activation: str,
        epsilon: float,
        dropout: float = 0.1,
        reach: int = 0,
    ) -> None:
        """With `reach`, each head has a fixed bias for each offset between tokens, up to that."""
        super().__init__()
        self._dropout = dropout
        self._reach = reach
        if reach:
            self.register_buffer("offsets", paddle.zeros([2 * reach + 1, width // head_width]))
        # Weights always come from a file, and drawing a large table at random takes seconds.
        self.words, self.positions, self.segments = (
            nn.Embedding(rows, width, weight_attr=nn.initializer.Constant(0))
            for rows in (words, positions, segments)
        )
        self.norm = nn.LayerNorm(width, epsilon)
        self.blocks = _Blocks(
            _Block(width, head_width, hidden, activation, epsilon, dropout) for _ in range(depth)
        )

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.blocks(self.embed(*inputs), *self.block_arguments(*inputs))

    def embed(self, ids: Tensor, mask: Tensor, segments: Tensor) -> Tensor:
        x = self.norm(self.words(ids) + self.positions(_places(mask)) + self.segments(segments))
        return _dropped(x, self._dropout, self.training)

    def block_arguments(self, ids: Tensor, mask: Tensor, segments: Tensor) -> list[Tensor]:
        bias = ((mask.astype("float32") - 1) * _HIDDEN).unsqueeze([1, 2])
        if self._reach:
            places = _places(mask)
            apart = (places.unsqueeze(1) - places.unsqueeze(2)).clip(-self._reach, self._reach)
            by_pair = functional.embedding(apart + self._reach, self.offsets)
            bias = bias + by_pair.transpose([0, 3, 1, 2])
        elif paddle.in_dynamic_mode():  # the CPU kernels broadcast only over features
            bias = bias.tile([1, self.blocks[0].heads, ids.shape[1], 1])
        return [bias]


def _places(mask: Tensor) -> Tensor:
    return (mask.cumsum(1) - 1) * mask


class _Blocks(nn.LayerList):
    traceable = True

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        for block in self.children():
            x = block(x, bias)
        return x


class _Block(nn.Layer):
    traceable = True

    def __init__(
        self, width: int, head_width: int, hidden: int, activation: str, epsilon: float, drop: float
    ) -> None:
        super().__init__()
        self._head_width = head_width
        self._dropout = drop
        blank = nn.initializer.Constant(0)
        self.qkv = nn.Linear(width, 3 * width, blank)
        self.merge = nn.Linear(width, width, blank)
        self.norm1 = nn.LayerNorm(width, epsilon)
        self.fc1 = nn.Linear(width, hidden, blank)
        self.act = ACTIVATIONS[activation]()
        self.fc2 = nn.Linear(hidden, width, blank)
        self.norm2 = nn.LayerNorm(width, epsilon)

    @property
    def heads(self) -> int:
        """As many as pruning has left."""
        return int(self.merge.weight.shape[0]) // self._head_width

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        x = self.norm1(x + _dropped(self._attended(x, bias), self._dropout, self.training))
        fed = self.fc2(self.act(self.fc1(x)))
        return self.norm2(x + _dropped(fed, self._dropout, self.training))

    def _attended(self, x: Tensor, bias: Tensor) -> Tensor:
        by_head = self.qkv(x).reshape([0, 0, 3 * self.heads, self._head_width])
        query, key, value = by_head.transpose([0, 2, 1, 3]).split(3, axis=1)
        scores = paddle.matmul(query, key, transpose_y=True) * self._head_width**-0.5
        mixed = paddle.matmul(functional.softmax(scores + bias), value).transpose([0, 2, 1, 3])
        return self.merge(mixed.reshape([0, 0, self.heads * self._head_width]))


def _dropped(x: Tensor, chance: float, is_training: bool) -> Tensor:
    return functional.dropout(x, chance) if is_training and chance else x
