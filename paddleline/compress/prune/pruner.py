"""Cuts a model down to a plan: narrower, with fewer blocks, for smaller inputs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import paddle
from paddle import nn

from paddleline.compress.prune.channels import Channels, Span, find_channels
from paddleline.compress.prune.importance import Moments, damped, input_moments, worth
from paddleline.compress.prune.params import Criterion
from paddleline.compress.prune.refit import refit
from paddleline.data.tensors import Tensors
from paddleline.kernels.accelerate import accelerated
from paddleline.kernels.params import Kernels
from paddleline.models.model import Model, Weights, is_within, layer_of


@dataclass(frozen=True)
class Plan:
    widths: tuple[int, ...]  # by group
    size: int  # of the inputs, nominal
    removed: frozenset[str] = frozenset()  # residual blocks


class Pruner:
    """Studies a model once, and can then make any number of smaller copies."""

    def __init__(
        self,
        model: Model,
        batches: Iterable[Tensors],
        criterion: Criterion,
        reconstruct: bool = True,
        kernels: Kernels = "auto",
    ) -> None:
        self.model = model
        self.channels = find_channels(model)
        self._weights = model.weights()
        self._kernels = kernels
        with accelerated(model, kernels):
            moments = input_moments(model, self.channels, batches)
        self.reconstructs = reconstruct
        self._moments: Moments = moments if reconstruct else {}
        self._worth = {
            index: worth(index, self.channels, self._weights, moments, criterion)
            for index, group in enumerate(self.channels.groups)
            if not group.locked_by
        }

    def cut(self, plan: Plan) -> Model:
        kept = self._kept(plan)
        weights = {k: v for k, v in self._weights.items() if not is_within(k, plan.removed)}
        for span in self.channels.spans:
            if span.key in weights:
                weights[span.key] = self._narrow(weights[span.key], span, kept)
        info = self.model.info
        return self.model.with_weights(
            weights,
            removed=sorted({*info.removed, *plan.removed}),
            preprocessing=info.preprocessing.at_size(plan.size),
        )

    def refit(self, smaller: Model, plan: Plan, batches: Sequence[Tensors]) -> None:
        """Bring the layers of `cut(plan)` closer to the model's. It is too slow for a search."""
        kept = self._kept(plan)
        outputs = {
            layer_of(span.key): _along(span, kept)
            for span in self.channels.spans
            if not span.is_input
        }
        whole = self.model.with_weights(self._weights, preprocessing=smaller.info.preprocessing)
        with accelerated(smaller, self._kernels), accelerated(whole, self._kernels):
            refit(smaller, whole, outputs, batches)

    def _kept(self, plan: Plan) -> list[np.ndarray]:
        return [self._choose(index, width) for index, width in enumerate(plan.widths)]

    def _choose(self, index: int, width: int) -> np.ndarray:
        """Whether each channel of a group is kept."""
        group = self.channels.groups[index]
        if width == group.width:
            return np.ones(width, bool)
        ranks = np.argsort(-self._worth[index].reshape(group.blocks, -1), kind="stable").argsort()
        chosen: np.ndarray = ranks.ravel() < width // group.blocks
        return chosen

    def _narrow(self, weight: np.ndarray, span: Span, kept: list[np.ndarray]) -> np.ndarray:
        keep = _along(span, kept)
        if keep.all():
            return weight
        if span.blocks > 1:
            pairs = zip(np.split(weight, span.blocks), np.split(keep, span.blocks), strict=True)
            return np.concatenate([block[:, own] for block, own in pairs])
        narrower = weight.compress(keep, span.axis)
        moment = self._moments.get(span.key) if span.is_input else None
        if moment is None or moment.ndim < 2:
            return narrower
        # Each lost channel is nearly a mix of the kept ones, which take over its weights.
        mix = np.linalg.solve(damped(moment[np.ix_(keep, keep)]), moment[np.ix_(keep, ~keep)])
        moved = np.tensordot(
            mix.astype(np.float32), weight.compress(~keep, span.axis), (1, span.axis)
        )
        result: np.ndarray = narrower + np.moveaxis(moved, 0, span.axis)
        return result


def whole_plan(model: Model, channels: Channels) -> Plan:
    widths = tuple(group.width for group in channels.groups)
    return Plan(widths, model.info.preprocessing.nominal_size)


def removable_blocks(model: Model) -> list[str]:
    """The innermost layers that pass their input on unchanged once their weights are zero."""
    blank = model.with_weights(_zeroed(model.weights()))
    inputs: dict[str, paddle.Tensor] = {}
    layers = {name: layer for name, layer in blank.layers().items() if layer.sublayers()}

    def watch(name: str, layer: nn.Layer) -> None:
        def record(_: nn.Layer, given: tuple[paddle.Tensor, ...], output: object) -> None:
            if len(given) == 1 and getattr(output, "shape", None) == given[0].shape:
                inputs[name] = paddle.rand(given[0].shape)

        layer.register_forward_post_hook(record)

    for name, layer in layers.items():
        watch(name, layer)
    blank.probe()
    with paddle.no_grad():
        found = [
            name
            for name, x in list(inputs.items())
            if layers[name].parameters() and layers[name](x).equal_all(x)
        ]
    return [name for name in found if not any(is_within(other, [name]) for other in found)]


def _along(span: Span, kept: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([kept[group].repeat(repeat) for group, repeat in span.parts])


def _zeroed(weights: Weights) -> Weights:
    return {k: v if k.endswith("_variance") else np.zeros_like(v) for k, v in weights.items()}
