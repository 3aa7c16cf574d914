"""STGAN (Liu et al., 2019): AttGAN with gated shortcuts, which hold back what is to change."""

from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.generative.layers import Modulation, conv
from paddleline.tasks.image_to_image.data.params import Preprocessing
from paddleline.tasks.image_to_image.model import attgan

Objective = attgan.Objective


class Network(attgan.Network):
    def __init__(self, rules: Preprocessing, outputs: int, width: int = 32) -> None:
        super().__init__(rules, outputs, width)
        self.units = nn.LayerList(_Transfer(own, rules.conditions) for own in (width, 2 * width))

    def decode(self, maps: list[Tensor], conditions: Tensor | None = None) -> Tensor:
        maps, state = list(maps), maps[len(self.units)]
        for level in range(len(self.units) - 1, -1, -1):
            maps[level], state = self.units[level](maps[level], state, conditions)
        return super().decode(maps, conditions)


class _Transfer(nn.Layer):
    """A selective transfer unit: a GRU cell, whose state runs from coarse maps to fine ones."""

    def __init__(self, width: int, conditions: int) -> None:
        super().__init__()
        self.doubling = nn.Conv2DTranspose(2 * width, width, 2, 2)
        self.modulation = Modulation(conditions, width)
        self.reset = nn.Conv2D(width, width, 1)
        self.update = nn.Conv2D(width, width, 1)
        self.candidate = conv(width, width)

    def forward(self, x: Tensor, state: Tensor, conditions: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.modulation(self.doubling(state), conditions)
        both = x + hidden
        state = functional.sigmoid(self.reset(both)) * hidden
        candidate = functional.tanh(self.candidate(x + state))
        update = functional.sigmoid(self.update(both))
        return (1 - update) * hidden + update * candidate, state
