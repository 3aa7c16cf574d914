"""What a classifier sees in images: its features, and the feature maps that it pools for them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager

import numpy as np
from paddle import Tensor

from paddleline.console import progress
from paddleline.data.tensors import Floats
from paddleline.kernels.accelerate import accelerated
from paddleline.kernels.params import Kernels
from paddleline.tasks.classification.data.split import PackedSplit
from paddleline.tasks.classification.model.classifier import Classifier, head_inputs, inputs_of
from paddleline.vision.backbones.feature_maps import pooling_of
from paddleline.vision.images.params import Preprocessing
from paddleline.vision.images.transforms import whole_view

BATCH_SIZE = 32


def features_of(
    model: Classifier,
    images: PackedSplit,
    rows: Sequence[int],
    rules: Preprocessing,
    kernels: Kernels = "auto",
) -> Floats:
    """What the head is given for each image's evaluation view."""
    batches = images.evaluation_batches(rules, BATCH_SIZE, rows)
    return np.concatenate(list(_features(model, batches, len(rows), kernels)))


def whole_features(
    model: Classifier, images: PackedSplit, rows: Sequence[int], kernels: Kernels = "auto"
) -> Iterator[tuple[Floats, Tensor | None]]:
    """Yield the head's input and the last maps, for batches of uncropped images."""
    rules = model.info.preprocessing
    batches = (
        np.stack([whole_view(images.image(row), rules) for row in rows[start : start + BATCH_SIZE]])
        for start in range(0, len(rows), BATCH_SIZE)
    )
    with last_maps(model) as maps:
        for features in _features(model, batches, len(rows), kernels):
            yield features, maps[-1] if maps else None
            maps.clear()


def last_maps(model: Classifier) -> AbstractContextManager[list[Tensor]]:
    """Collects the feature maps that a network pools. A transformer has none."""
    pooling = pooling_of(model.network)
    return inputs_of([] if pooling is None else [pooling])


def by_place(maps: Tensor) -> Tensor:
    """From NCHW to a row for each place."""
    return maps.transpose([0, 2, 3, 1]).flatten(0, 2)


def _features(
    model: Classifier, batches: Iterable[np.ndarray], images: int, kernels: Kernels
) -> Iterator[Floats]:
    with (
        accelerated(model, kernels),
        progress("reading features", math.ceil(images / BATCH_SIZE)) as advance,
    ):
        for batch in batches:
            with head_inputs(model) as seen:
                model.infer(batch)
            yield seen[0].flatten(1).numpy()
            advance()
