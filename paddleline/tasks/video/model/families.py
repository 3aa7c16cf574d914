"""From the frames of several clips, as one batch of images, to each clip's logits."""

import math

import paddle
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.errors import UserError
from paddleline.vision.backbones.families.blocks import Skip, conv_bn, pooled
from paddleline.vision.backbones.families.resnet import ResidualBlock
from paddleline.vision.backbones.feature_maps import Backbone

SHIFTED_SHARE = 0.125  # of the channels, in each direction

Shape = tuple[int, int, int]  # frames, height, width


class SegmentNetwork(nn.Layer):
    """TSN (Wang et al., 2016): the mean of the frames' features, which ignores their order."""

    def __init__(
        self,
        classes: int,
        backbone: Backbone,
        shape: Shape,
        non_local: bool = False,
        dropout: float = 0.2,
    ) -> None:
        super().__init__()
        self._frames = shape[0]
        self.backbone = backbone
        self.context = NonLocal(backbone.widths[-1], self._frames) if non_local else nn.Identity()
        self.pool = pooled()
        self.dropout = nn.Dropout(dropout)
        self.logits = _logits(backbone.widths[-1], classes)

    def forward(self, images: Tensor) -> Tensor:
        features = self.dropout(self._frame_features(images))
        return _by_clip(self.logits(features), self._frames).mean(1)

    def features(self, images: Tensor) -> Tensor:
        """A row for each clip, of which its logits are a linear function."""
        return _by_clip(self._frame_features(images), self._frames).mean(1)

    def _frame_features(self, images: Tensor) -> Tensor:
        return self.pool(self.context(self.backbone(images)[-1]))


class ShiftNetwork(SegmentNetwork):
    """TSM (Lin et al., 2019): each residual branch also sees the neighbouring frames.

    With `differences`, the second frame of each pair gives way to its difference from the first
    (Wang et al., 2016). That holds what moves, and little of the camera or the place.
    """

    def __init__(
        self,
        classes: int,
        backbone: Backbone,
        shape: Shape,
        non_local: bool = False,
        dropout: float = 0.2,
        differences: bool = False,
    ) -> None:
        super().__init__(classes, backbone, shape, non_local, dropout)
        if differences and self._frames % 2:
            raise UserError(f"model_options.differences needs pairs of frames, not {self._frames}.")
        self._differences = differences
        in_sequence = self._frames // 2 if differences else self._frames  # each kind shifts apart
        blocks = [own for own in backbone.sublayers() if isinstance(own, Skip | ResidualBlock)]
        if not blocks:
            raise UserError("tsm needs a backbone with residual blocks. Choose another, or tsn.")
        for block in blocks:
            block.before = TemporalShift(in_sequence)
            block._sub_layers.move_to_end("before", last=False)  # a Skip runs its layers in order

    def _frame_features(self, images: Tensor) -> Tensor:
        if self._differences:
            images = _frames_then_differences(images, self._frames)
        return super()._frame_features(images)


class TemporalShift(nn.Layer):
    def __init__(self, frames: int) -> None:
        super().__init__()
        self._frames = frames

    def forward(self, x: Tensor) -> Tensor:
        return functional.temporal_shift(x, self._frames, SHIFTED_SHARE)


class NonLocal(nn.Layer):
    """Wang et al., 2018: each place in a clip attends to all others. It starts as the identity."""

    def __init__(self, width: int, frames: int) -> None:
        super().__init__()
        self._frames = frames
        self.query, self.key, self.value = (nn.Conv2D(width, width // 2, 1) for _ in range(3))
        self.merge = conv_bn(width // 2, width, 1, act=None)
        self.merge[1].weight.set_value(paddle.zeros([width]))

    def forward(self, x: Tensor) -> Tensor:
        height, across = x.shape[2:]
        inner = self.query.weight.shape[0]
        query, key, value = (
            layer(x).transpose([0, 2, 3, 1]).reshape([-1, self._frames * height * across, inner])
            for layer in (self.query, self.key, self.value)
        )
        weights = functional.softmax(paddle.matmul(query, key, transpose_y=True) * inner**-0.5)
        mixed = paddle.matmul(weights, value).reshape([-1, height, across, inner])
        return x + self.merge(mixed.transpose([0, 3, 1, 2]))


class NeXtVlad(nn.Layer):
    """Lin et al., 2018: groups of each frame's features are summed by learned clusters."""

    def __init__(
        self,
        classes: int,
        backbone: Backbone,
        shape: Shape,
        clusters: int = 16,
        groups: int = 8,
        hidden: int = 256,
        dropout: float = 0.2,
    ) -> None:
        super().__init__()
        width = backbone.widths[-1]
        group_width = 2 * width // groups
        self._by_group = [-1, shape[0] * groups]
        self.backbone = backbone
        self.pool = pooled()
        self.expand = nn.Linear(width, groups * group_width)
        self.attention = nn.Linear(groups * group_width, groups)
        self.assign = nn.Linear(groups * group_width, groups * clusters)
        self.centres = self.create_parameter([clusters, group_width])
        self.dropout = nn.Dropout(dropout)
        self.reduce = nn.Sequential(nn.Linear(clusters * group_width, hidden), nn.LayerNorm(hidden))
        self.gate = nn.Sequential(
            nn.Linear(hidden, hidden // 8), nn.ReLU(), nn.Linear(hidden // 8, hidden), nn.Sigmoid()
        )
        self.logits = _logits(hidden, classes)

    def forward(self, images: Tensor) -> Tensor:
        clusters, group_width = self.centres.shape
        x = self.expand(self.pool(self.backbone(images)[-1]))
        attention = functional.sigmoid(self.attention(x)).reshape([*self._by_group, 1])
        shares = functional.softmax(self.assign(x).reshape([*self._by_group, clusters]))
        shares = (shares * attention).transpose([0, 2, 1])
        sums = paddle.matmul(shares, x.reshape([*self._by_group, group_width]))
        residuals = sums - shares.sum(2, keepdim=True) * self.centres
        unit = residuals / (residuals * residuals + 1e-6).sum(2, keepdim=True).sqrt()
        hidden = self.reduce(self.dropout(unit.flatten(1)))
        return self.logits(hidden * self.gate(hidden))


def _frames_then_differences(images: Tensor, frames: int) -> Tensor:
    """For each clip, from a, b, c, d to a, c, b - a, d - c."""
    image_shape = images.shape[1:]
    pairs = images.reshape([-1, frames // 2, 2, math.prod(image_shape)])
    first, second = pairs[:, :, 0], pairs[:, :, 1]
    return paddle.concat([first, second - first], axis=1).reshape([-1, *image_shape])


def _by_clip(rows: Tensor, frames: int) -> Tensor:
    return rows.reshape([-1, frames, rows.shape[1]])


def _logits(width: int, classes: int) -> nn.Layer:
    return nn.Linear(width, classes, nn.initializer.Normal(std=0.001))
