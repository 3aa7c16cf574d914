"""A light residual network that restores and enlarges: EDSR's blocks (Lim et al., 2017).

Unless it enlarges, it works at half the size, as FFDNet does (Zhang et al., 2018). That takes a
quarter of the time, and doubles how far each block sees.
"""

from typing import Any

from paddle import Tensor, nn

from paddleline.data.cache import Batch
from paddleline.generative.layers import conv, enlarged, to_image
from paddleline.generative.objective import Losses, planes_of
from paddleline.tasks.image_to_image.data.params import Preprocessing
from paddleline.training.objective import BaseObjective


class Network(nn.Layer):
    def __init__(
        self, rules: Preprocessing, outputs: int, width: int = 64, blocks: int = 4
    ) -> None:
        super().__init__()
        stride = 2 if rules.scale == 1 else 1
        self.first = nn.Conv2D(rules.channels, width, 2 + stride, stride, 1)
        self.blocks = nn.Sequential(*(_Block(width) for _ in range(blocks)))
        self.image = to_image(width, outputs, stride * rules.scale)
        self._scale = rules.scale

    def forward(self, x: Tensor) -> Tensor:
        made = self.image(self.blocks(self.first(x)))
        # It learns sooner from its input. With other channels, it cannot start from that.
        return made + enlarged(x, self._scale) if made.shape[1] == x.shape[1] else made


class _Block(nn.Layer):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(conv(width, width), nn.ReLU(), conv(width, width, gain=0.1))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.branch(x)


class Objective(BaseObjective):
    def __init__(self, model: Any, params: Any, teacher: Any = None) -> None:
        super().__init__()
        self._model = model
        self._params = params
        self._teacher = teacher

    def losses(self, batch: Batch) -> Losses:
        (made,) = self._model.outputs_for(batch.inputs)
        target = planes_of(batch.targets["images"])
        losses = {"target": self._params.label_weight * _error(made, target)}
        if self._teacher:
            (taught,) = self._teacher.inferred(batch.inputs)
            losses["teacher"] = self._params.distillation * _error(made, taught)
        return losses


def _error(made: Tensor, target: Tensor) -> Tensor:
    """Each image's root mean square. The best answer for it is the best for PSNR, unlike L1's."""
    difference = (made - target).flatten(1)
    return ((difference * difference).mean(1) + 1e-6).sqrt().mean()
