"""DCGAN (Radford et al., 2016). With classes, the conditional GAN (Mirza and Osindero, 2014)."""

from itertools import pairwise

import paddle
from paddle import Tensor, nn

from paddleline.data.cache import Batch
from paddleline.generative.layers import to_image, up
from paddleline.generative.objective import Adversarial, Contest, Losses, planes_of
from paddleline.tasks.generation.data.params import Preprocessing
from paddleline.tasks.generation.data.seeds import NOISE

LEAST_SIDE = 4  # of the first map
CLASS_GAIN = 4  # or the one number of a class would be lost among those of the noise


class Network(nn.Layer):
    def __init__(self, rules: Preprocessing, outputs: int, width: int = 48) -> None:
        super().__init__()
        doublings = _doublings(rules.size)
        widths = [width * 2 ** min(level, 3) for level in reversed(range(doublings))]
        side = rules.size >> doublings
        first = nn.Conv2DTranspose(NOISE + rules.conditions, widths[0], side, side, bias_attr=False)
        self.first = nn.Sequential(first, nn.BatchNorm2D(widths[0]), nn.ReLU())
        self.ups = nn.Sequential(*(up(*pair) for pair in pairwise(widths)))
        self.image = to_image(width, outputs)

    def forward(self, noise: Tensor, conditions: Tensor | None = None) -> Tensor:
        x = noise if conditions is None else paddle.concat([noise, CLASS_GAIN * conditions], axis=1)
        return paddle.tanh(self.image(self.ups(self.first(x.reshape([0, 0, 1, 1])))))


class Objective(Adversarial):
    def add_critics(self) -> None:
        rules = self.model.info.preprocessing
        whole = {"classes": rules.conditions, "shape": (rules.size, rules.size)}
        self.add_critic("critic", rules.output_channels, _doublings(rules.size), **whole)

    def play(self, batch: Batch) -> tuple[list[Contest], Losses]:
        noise, *classes = self.model.uploaded(batch.inputs)
        real, made = planes_of(batch.targets["images"]), self.generated(noise, *classes)
        return [Contest(self.own["critic"], real, made, *classes, *classes)], {}


def _doublings(size: int) -> int:
    return max(
        n for n in range(1, size.bit_length()) if size % 2**n == 0 and size >> n >= LEAST_SIDE
    )
