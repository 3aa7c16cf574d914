"""From normalized images to logits, for cells of `stride` pixels."""

from collections.abc import Sequence

import paddle
from paddle import Tensor, nn

from paddleline.errors import UserError
from paddleline.vision.backbones.families.blocks import conv_bn
from paddleline.vision.backbones.families.necks import FeaturePyramid, enlarged, separable
from paddleline.vision.backbones.feature_maps import Backbone
from paddleline.vision.images.params import Shape

_LEVELS = {2: 5, 4: 4, 8: 3}  # by the finest map's stride, the maps from it to that of 32


class Light(nn.Layer):
    """The default: a feature pyramid of separable convolutions, read at its finest level."""

    def __init__(
        self, classes: int, backbone: Backbone, shape: Shape, width: int = 64, stride: int = 4
    ) -> None:
        super().__init__()
        self._levels = _levels(stride)
        self.backbone = backbone
        self.neck = FeaturePyramid(backbone.widths[-self._levels :], width, separable)
        self.logits = _logits(width, classes)

    def forward(self, images: Tensor) -> Tensor:
        return self.logits(self.neck(*self.backbone(images)[-self._levels :])[0])


class DeepLabV3Plus(nn.Layer):
    """Chen et al., 2018, on a backbone that keeps its stride of 32, as in their fastest setting."""

    def __init__(
        self,
        classes: int,
        backbone: Backbone,
        shape: Shape,
        width: int = 256,
        stride: int = 4,
        rates: Sequence[int] = (3, 6, 9),
    ) -> None:
        super().__init__()
        self._levels = min(_levels(stride), len(backbone.widths))
        self.backbone = backbone
        self.pyramid = _AtrousPyramid(backbone.widths[-1], width, rates)
        self.detail = conv_bn(backbone.widths[-self._levels], 48, 1)
        units = separable(width + 48, width, kernel=3), separable(width, width, kernel=3)
        self.decoder = nn.Sequential(*units)
        self.logits = _logits(width, classes)

    def forward(self, images: Tensor) -> Tensor:
        maps = self.backbone(images)
        detail = self.detail(maps[-self._levels])
        context = enlarged(self.pyramid(maps[-1]), detail, "bilinear")
        return self.logits(self.decoder(paddle.concat([context, detail], axis=1)))


class _AtrousPyramid(nn.Layer):
    def __init__(self, inputs: int, width: int, rates: Sequence[int]) -> None:
        super().__init__()
        self.branches = nn.LayerList([conv_bn(inputs, width, 1)])
        for rate in rates:
            wide = nn.Conv2D(inputs, inputs, 3, 1, rate, rate, groups=inputs, bias_attr=False)
            self.branches.append(nn.Sequential(wide, conv_bn(inputs, width, 1)))
        # A batch norm would have only one value for each image here.
        self.whole = nn.Sequential(nn.AdaptiveAvgPool2D(1), nn.Conv2D(inputs, width, 1), nn.ReLU())
        self.merge = conv_bn((len(rates) + 2) * width, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        parts = [*(branch(x) for branch in self.branches), enlarged(self.whole(x), x)]
        return self.merge(paddle.concat(parts, axis=1))


def _levels(stride: int) -> int:
    if stride not in _LEVELS:
        raise UserError(f"model_options: stride must be 2, 4 or 8, not {stride}.")
    return _LEVELS[stride]


def _logits(width: int, classes: int) -> nn.Layer:
    return nn.Conv2D(width, classes, 1, weight_attr=nn.initializer.Normal(std=0.01))
