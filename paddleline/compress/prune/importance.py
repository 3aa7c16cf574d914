"""Ranks the channels of a group, by their weights or by what the data does with them."""

import math
from collections.abc import Iterable
from functools import partial

import numpy as np
import paddle
from paddle import nn
from scipy.spatial.distance import pdist, squareform

from paddleline.compress.prune.channels import Channels, Group, Span
from paddleline.compress.prune.params import Criterion
from paddleline.data.tensors import Tensors
from paddleline.models.model import Model, Weights, layer_of

Moments = dict[str, np.ndarray]  # by weight: the mean of x xT over the channels x of its input

RIDGE = 1e-3  # of the mean square; keeps the solutions tame where channels are nearly alike
_POSITIONS = 4096  # per batch and layer
_ROUNDS = 64


def input_moments(model: Model, channels: Channels, batches: Iterable[Tensors]) -> Moments:
    """Measure the input moment of each layer that reads prunable channels, summed over batches.

    Layers after a flatten, and grouped convolutions, get only the diagonal.
    """
    sums: Moments = {}

    def record(span: Span, layer: nn.Layer, inputs: tuple[paddle.Tensor]) -> None:
        x = inputs[0].transpose([0, 2, 3, 1]) if inputs[0].ndim == 4 else inputs[0]
        rows = x.reshape([-1, x.shape[-1]])
        rows = rows[:: (len(rows) // _POSITIONS) | 1]  # an odd step does not stay in one column
        if span.blocks == 1 and all(part.repeat == 1 for part in span.parts):
            moment = paddle.matmul(rows, rows, transpose_x=True)
        else:
            moment = rows.square().sum(0)
        sums[span.key] = sums.get(span.key, 0) + moment.numpy().astype(np.float64) / len(rows)

    layers = model.layers()
    hooks = []
    for span in channels.spans:
        is_locked = all(channels.groups[part.group].locked_by for part in span.parts)
        if not span.is_input or is_locked:
            continue
        layer = layers[layer_of(span.key)]
        if isinstance(layer, nn.Conv2D | nn.Conv2DTranspose | nn.Linear):
            hooks.append(layer.register_forward_pre_hook(partial(record, span)))
    for inputs in batches:
        model.run_network(inputs)
    for hook in hooks:
        hook.remove()
    return sums


def worth(
    index: int, channels: Channels, weights: Weights, moments: Moments, criterion: Criterion
) -> np.ndarray:
    """A score for each channel of a group. The highest are kept."""
    if criterion == "reconstruction":
        readers = _readers(index, channels, weights, moments)
        if readers:
            return _elimination_order(readers)
    return by_weights(channels.groups[index], weights, criterion)


def by_weights(group: Group, weights: Weights, criterion: Criterion) -> np.ndarray:
    """Score each channel by its filters. Every layer that produces the group counts equally."""
    total = np.zeros(group.width)
    for key, axis in group.filters:
        filters = np.moveaxis(weights[key], axis, 0).reshape(group.width, -1)
        if criterion == "fpgm":  # those near the geometric median are easiest to stand in for
            scores = squareform(pdist(filters)).sum(1)
        else:
            scores = np.linalg.norm(filters, 1 if criterion == "l1" else 2, axis=1)
        total += scores / (scores.mean() or 1)
    return total


def damped(moment: np.ndarray) -> np.ndarray:
    result: np.ndarray = moment + (RIDGE * moment.diagonal().mean() + 1e-20) * np.eye(len(moment))
    return result


def _readers(
    index: int, channels: Channels, weights: Weights, moments: Moments
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return the inverse input moment and the weights' Gram matrix of each layer that reads the
    group. The Gram matrices are scaled so that every layer's output has the same energy."""
    width = channels.groups[index].width
    readers = []
    for span in channels.spans:
        if not span.is_input or span.key not in moments:
            continue
        rows = _rows_by_input(weights[span.key], span)
        for own in _slices_of(index, span, channels):
            moment = moments[span.key]
            if moment.ndim == 2:
                moment = moment[own, own]
                gram = rows[own] @ rows[own].T
            else:
                moment = np.diag(moment[own].reshape(width, -1).mean(1))
                gram = np.diag(np.square(rows[own]).reshape(width, -1).sum(1))
            energy = (gram * moment).sum() or 1
            readers.append((np.linalg.inv(damped(moment)), gram / energy))
    return readers


def _slices_of(index: int, span: Span, channels: Channels) -> list[slice]:
    """Return each place along the span where the group's channels lie."""
    slices = []
    start = 0
    for part in span.parts:
        end = start + channels.groups[part.group].width * part.repeat
        if part.group == index:
            slices.append(slice(start, end))
        start = end
    return slices


def _rows_by_input(weight: np.ndarray, span: Span) -> np.ndarray:
    if span.axis == 0:
        return weight.reshape(len(weight), -1)
    by_block = weight.reshape(span.blocks, -1, *weight.shape[1:])
    return by_block.swapaxes(1, 2).reshape(span.blocks * weight.shape[1], -1)


def _elimination_order(readers: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Drop, a few at a time, the channels that the rest can best stand in for in least squares.

    Return each channel's place in that order. This is the Optimal Brain Surgeon (Hassibi and
    Stork, 1993), applied to channels.
    """
    width = len(readers[0][0])
    per_round = math.ceil(width / _ROUNDS)
    left = np.arange(width)
    order: list[int] = []
    while len(left):
        harm = sum(gram.diagonal() / inverse.diagonal() for inverse, gram in readers)
        gone, kept = np.split(np.argsort(harm, kind="stable"), [per_round])
        order += left[gone].tolist()
        left = left[kept]
        for i, (inverse, gram) in enumerate(readers):
            across = inverse[np.ix_(gone, kept)]
            stand_in = np.linalg.solve(inverse[np.ix_(gone, gone)], across).T
            gram = gram[kept] - stand_in @ gram[gone]
            gram = gram[:, kept] - gram[:, gone] @ stand_in.T
            readers[i] = inverse[np.ix_(kept, kept)] - stand_in @ across, gram
    return np.argsort(order).astype(float)
