"""Teaches a model its teacher's last feature map, which says far more than a few logits do."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import paddle
from paddle import Tensor, nn

from paddleline.errors import UserError
from paddleline.tasks.classification.model.classifier import Classifier

_NEEDS = "Feature distillation (mimicry) needs"
_MISMATCH = f"{_NEEDS} a teacher with images and a last map of the same size."


class FeatureDistillation:
    """Each channel follows the teacher's that is nearest to it at the start, on `images`."""

    def __init__(self, model: Classifier, teacher: Classifier, images: np.ndarray) -> None:
        if model.info.preprocessing.shape != teacher.info.preprocessing.shape:
            raise UserError(_MISMATCH)
        our_layer, ours = _last_map(model, images)
        their_layer, theirs = _last_map(teacher, images)
        if len(ours) != len(theirs):
            raise UserError(_MISMATCH)
        self._layers = (our_layer, their_layer)
        partners = (np.square(theirs).sum(0) - 2 * ours.T @ theirs).argmin(1)
        self._partners = paddle.to_tensor(partners)
        self._variance = float(theirs[:, partners].var()) or 1

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Both models must run inside the block, before `loss`."""
        self._maps: dict[int, Tensor] = {}

        def keep(place: int, _: nn.Layer, inputs: object, output: Tensor) -> None:
            self._maps[place] = output

        hooks = [
            layer.register_forward_post_hook(partial(keep, place))
            for place, layer in enumerate(self._layers)
        ]
        try:
            yield
        finally:
            for hook in hooks:
                hook.remove()

    def loss(self) -> Tensor:
        ours = _by_position(self._maps.pop(0))
        theirs = _by_position(self._maps.pop(1))
        return (ours - theirs.gather(self._partners, 1)).square().mean() / self._variance


def _last_map(model: Classifier, images: np.ndarray) -> tuple[nn.Layer, np.ndarray]:
    """The last layer whose output has several positions, and that output."""
    last: list = []

    def note(layer: nn.Layer, _: object, output: object) -> None:
        if isinstance(output, Tensor) and output.ndim in (3, 4):
            positions = output.shape[2:] if output.ndim == 4 else output.shape[1:2]
            if max(positions) > 1:
                last[:] = layer, output

    hooks = [layer.register_forward_post_hook(note) for layer in model.layers().values()]
    model.infer(images)
    for hook in hooks:
        hook.remove()
    if not last:
        raise UserError(f"{_NEEDS} a feature map, and {model.info.architecture} has none.")
    return last[0], _by_position(last[1]).numpy()


def _by_position(features: Tensor) -> Tensor:
    channels_last = features.transpose([0, 2, 3, 1]) if features.ndim == 4 else features
    return channels_last.astype("float32").flatten(0, -2)
