"""StarGAN (Choi et al., 2018): one generator for all domains, whose critic tells them apart."""

from paddle import Tensor, nn

from paddleline.data.cache import Batch
from paddleline.generative.layers import Modulation, conv, down, painted_over, to_image, up
from paddleline.generative.objective import Adversarial, Contest, Losses, planes_of
from paddleline.models.device_tensors import floats
from paddleline.tasks.image_to_image import DOMAINS
from paddleline.tasks.image_to_image.data.params import Preprocessing


class Network(nn.Layer):
    """Residual blocks at a quarter of the size (Johnson et al., 2016)."""

    def __init__(
        self, rules: Preprocessing, outputs: int, width: int = 32, blocks: int = 3
    ) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            down(rules.channels, width, None), down(width, 2 * width, None)
        )
        self.blocks = nn.LayerList(_Block(2 * width, rules.conditions) for _ in range(blocks))
        self.up = up(2 * width, width, nn.InstanceNorm2D)
        self.modulation = Modulation(rules.conditions, width)
        self.image = to_image(width, 2 * outputs)

    def forward(self, images: Tensor, conditions: Tensor) -> Tensor:
        x = self.encoder(images)
        for block in self.blocks:
            x = block(x, conditions)
        return painted_over(images, self.image(self.modulation(self.up(x), conditions)))


class _Block(nn.Layer):
    def __init__(self, width: int, conditions: int) -> None:
        super().__init__()
        self.first = nn.Sequential(conv(width, width, bias=False), nn.InstanceNorm2D(width))
        self.modulation = Modulation(conditions, width)
        self.second = nn.Sequential(nn.ReLU(), conv(width, width, gain=0.3))

    def forward(self, x: Tensor, conditions: Tensor) -> Tensor:
        return x + self.second(self.modulation(self.first(x), conditions))


class Objective(Adversarial):
    def add_critics(self) -> None:
        rules = self.model.info.preprocessing
        self.has_one_label = self.model.info.task == DOMAINS
        self.add_critic("critic", rules.channels, depth=3, classes=rules.conditions)

    def play(self, batch: Batch) -> tuple[list[Contest], Losses]:
        images = planes_of(batch.inputs["images"])
        wish, has = floats(batch.inputs["conditions"]), floats(batch.targets["has"])
        gets, as_it_was = (wish, has) if self.has_one_label else (has + wish, -wish)
        made, restored = self.there_and_back(images, wish, as_it_was)
        contest = Contest(self.own["critic"], images, made, has, gets)
        return [contest], {"reconstruction": self.reconstruction(restored, images)}

    def there_and_back(
        self, images: Tensor, wish: Tensor, as_it_was: Tensor
    ) -> tuple[Tensor, Tensor]:
        made = self.generated(images, wish)
        return made, self.generated(made, as_it_was)
