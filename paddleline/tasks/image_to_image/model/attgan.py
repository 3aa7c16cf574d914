"""AttGAN (He et al., 2019): asked for what it has already, an image must stay as it is."""

from paddle import Tensor

from paddleline.generative.layers import EncoderDecoder, painted_over
from paddleline.tasks.image_to_image.data.params import Preprocessing
from paddleline.tasks.image_to_image.model import stargan


class Network(EncoderDecoder):
    def __init__(self, rules: Preprocessing, outputs: int, width: int = 32) -> None:
        widths = [width * factor for factor in (1, 2, 4, 4)]
        super().__init__(rules.channels, 2 * outputs, widths, 2, rules.conditions)

    def forward(self, images: Tensor, conditions: Tensor) -> Tensor:
        return painted_over(images, self.decode(self.encode(images), conditions))


class Objective(stargan.Objective):
    def there_and_back(
        self, images: Tensor, wish: Tensor, as_it_was: Tensor
    ) -> tuple[Tensor, Tensor]:
        return self.generated(images, wish), self.generated(images, as_it_was)
