"""Pix2Pix (Isola et al., 2017): a U-Net, and a critic that sees the input beside its answer."""

import paddle
from paddle import Tensor

from paddleline.data.cache import Batch
from paddleline.generative.layers import EncoderDecoder, enlarged
from paddleline.generative.objective import Adversarial, Contest, Losses, planes_of
from paddleline.tasks.image_to_image.data.params import Preprocessing


class Network(EncoderDecoder):
    def __init__(self, rules: Preprocessing, outputs: int, width: int = 32) -> None:
        widths = [width * factor for factor in (1, 2, 4, 8, 8)]
        super().__init__(rules.channels, outputs, widths, shortcuts=len(widths))
        self._scale = rules.scale

    def forward(self, x: Tensor) -> Tensor:
        return paddle.tanh(self.decode(self.encode(enlarged(x, self._scale))))


class Objective(Adversarial):
    def add_critics(self) -> None:
        rules = self.model.info.preprocessing
        self.add_critic("critic", rules.channels + rules.output_channels, depth=3)

    def play(self, batch: Batch) -> tuple[list[Contest], Losses]:
        source, target = planes_of(batch.inputs["images"]), planes_of(batch.targets["images"])
        made = self.generated(source)
        beside = enlarged(source, self.model.info.preprocessing.scale)
        real, fake = (paddle.concat([beside, own], axis=1) for own in (target, made))
        return [Contest(self.own["critic"], real, fake)], {"l1": self.reconstruction(made, target)}
