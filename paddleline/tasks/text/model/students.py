"""Tiny classifiers that an encoder teaches: a bag of embeddings, a CNN (Kim, 2014) and a GRU."""

from collections.abc import Callable

import paddle
from paddle import Tensor, nn
from paddle.nn import functional


def _bag(width: int, hidden: int) -> nn.Layer:
    """Each token by itself, so their order is lost."""
    return nn.Sequential(nn.Linear(width, hidden), nn.ReLU())


class _Convolution(nn.Layer):
    """Over three tokens. As one matrix product it runs on the fast INT8 kernels."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.filters = nn.Linear(3 * width, hidden)

    def forward(self, x: Tensor) -> Tensor:
        edge = 0 * x[:, :1]
        padded = paddle.concat([edge, x, edge], axis=1)
        windows = paddle.concat([padded[:, :-2], x, padded[:, 2:]], axis=2)
        return functional.relu(self.filters(windows))


class _Recurrence(nn.Layer):
    """It reads forwards only, so the padding after a text cannot reach its states."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.gru = nn.GRU(width, hidden)

    def macs(self, inputs: tuple[Tensor], output: Tensor) -> int:
        """Three gates, each from the token and the state."""
        return int(3 * (inputs[0].shape[2] + output.shape[2]) * output.size)

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(self.gru(x)[0])


STUDENTS: dict[str, Callable[[int, int], nn.Layer]] = {
    "bag": _bag,
    "cnn": _Convolution,
    "gru": _Recurrence,
}


class StudentNetwork(nn.Layer):
    """Gives logits, and then its estimate of its teacher's features."""

    def __init__(
        self, outputs: int, kind: str, words: int, width: int, hidden: int, dropout: float = 0.1
    ) -> None:
        super().__init__()
        blank = nn.initializer.Constant(0)
        self.words = nn.Embedding(words, width, weight_attr=blank)
        self.segments = nn.Embedding(2, width, weight_attr=blank)
        self.dropout = nn.Dropout(dropout)
        self.reader = STUDENTS[kind](width, hidden)
        self.merge = nn.Linear(2 * hidden + width, width)
        self.mixer = nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, width))
        self.logits = nn.Linear(width, outputs)

    def forward(self, ids: Tensor, mask: Tensor, segments: Tensor) -> list[Tensor]:
        is_token = mask.astype("float32").unsqueeze(2)
        x = self.dropout(self.words(ids) + self.segments(segments)) * is_token
        states = self.reader(x).astype("float32") * is_token  # none is negative
        means = paddle.concat([states.sum(1), x.sum(1)], axis=1) / is_token.sum(1)
        features = self.merge(paddle.concat([self._largest(states), means], axis=1))
        features = features + self.mixer(features)
        return [self.logits(features), features]

    def _largest(self, states: Tensor) -> Tensor:
        if not self.training:
            return states.max(1)
        # On a CPU, the gradient of `max` takes fifty times as long as that of this.
        return paddle.take_along_axis(states, states.argmax(1, keepdim=True), 1).squeeze(1)
