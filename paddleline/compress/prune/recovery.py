"""Wins back what pruning lost."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import paddle
from paddle import nn

from paddleline.data.cache import Cache
from paddleline.data.tensors import Tensors
from paddleline.models.metric import metric_of
from paddleline.models.model import Model
from paddleline.training.loop import validate

SETTLING_STEPS = 100  # by when batch norm's running statistics have caught up with the weights
_MEASURED_BATCHES = 8


def _batch_norms(model: Model) -> list[nn.Layer]:
    return [layer for layer in model.network.sublayers() if hasattr(layer, "_variance")]


@contextmanager
def on_batch_statistics(model: Model) -> Iterator[list[nn.Layer]]:
    """Inference, except that batch norm follows the samples that it sees. Yields those layers."""
    model.eval()
    norms = _batch_norms(model)
    for norm in norms:
        norm.train()
    with paddle.no_grad():
        yield norms
    model.eval()


def recalibrate(model: Model, batches: Iterable[Tensors]) -> None:
    """Make batch norm's statistics the mean of those of these batches."""
    with on_batch_statistics(model) as norms:
        momenta = [norm._momentum for norm in norms]
        for seen, inputs in enumerate(batches if norms else ()):
            for norm in norms:
                norm._momentum = seen / (seen + 1)
            model.outputs_for(inputs)
        for norm, momentum in zip(norms, momenta, strict=True):
            norm._momentum = momentum


def recalibrate_if_better(model: Model, data: Cache, batch_size: int) -> None:
    """Measured statistics may rest on fewer samples than the running ones, so val decides."""
    if not _batch_norms(model):
        return
    weights, before = model.weights(), validate(model, data.val)
    rules = model.info.preprocessing
    recalibrate(model, data.train.sample_inputs(rules, _MEASURED_BATCHES * batch_size, batch_size))
    if metric_of(model.info.task).unit.merit(validate(model, data.val) - before) <= 0:
        model.set_weights(weights)
