"""Feature distillation from a teacher's cached features (after Romero et al., 2014).

A label says a few bits about an image, and a strong network's features say hundreds. Its feature
map says as much about each place, and can be cropped and flipped as the image was. So the teacher
sees each image once, and still has an answer for every augmented view.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import starmap

import numpy as np
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.classes.data.scores import unit_length
from paddleline.classes.model.ridge import Ridge
from paddleline.console import progress
from paddleline.data.tensors import Floats
from paddleline.kernels.accelerate import accelerated
from paddleline.kernels.params import Kernels
from paddleline.tasks.classification.data.split import PackedSplit
from paddleline.tasks.classification.model.classifier import Classifier, head_inputs, inputs_of
from paddleline.vision.backbones.feature_maps import pooling_of
from paddleline.vision.images.transforms import Window, whole_view

BATCH_SIZE = 32
IMAGES = 1000  # on which the projections are solved
PLACES = 6000  # of those images' maps
LENGTH = 10  # of a projection's outputs at first. Adam's steps would soon upset shorter ones.


@contextmanager
def last_maps(model: Classifier) -> Iterator[list[Tensor]]:
    """Collects the feature maps that a network pools. A transformer has none."""
    pooling = pooling_of(model.network)
    with inputs_of([] if pooling is None else [pooling]) as seen:
        yield seen


def whole_features(
    model: Classifier, images: PackedSplit, rows: Sequence[int], kernels: Kernels = "auto"
) -> Iterator[tuple[Floats, Tensor | None]]:
    """Yield the head's input and the last maps, for batches of uncropped images."""
    rules = model.info.preprocessing
    with (
        accelerated(model, kernels),
        progress("reading features", math.ceil(len(rows) / BATCH_SIZE)) as advance,
    ):
        for start in range(0, len(rows), BATCH_SIZE):
            views = [
                whole_view(images.image(row), rules) for row in rows[start : start + BATCH_SIZE]
            ]
            with head_inputs(model) as features, last_maps(model) as maps:
                model.infer(np.stack(views))
            yield features[0].flatten(1).numpy(), maps[0] if maps else None
            advance()


def solved_projections(
    model: Classifier, images: PackedSplit, with_maps: bool, kernels: Kernels
) -> dict[str, nn.Linear]:
    """From the model's features to the teacher's. Random ones would harm the backbone."""
    assert images.hints is not None
    random = np.random.default_rng(0)
    rows = random.permutation(len(images))[:IMAGES].tolist()
    features, maps = zip(*whole_features(model, images, rows, kernels), strict=True)
    projections = {"hints": _solved(np.concatenate(features), images.hints[rows])}
    if with_maps and images.maps is not None and maps[0] is not None:
        own = np.concatenate([by_place(batch).numpy() for batch in maps])
        theirs = in_windows(images.maps[rows], np.array([Window()] * len(rows)), maps[0].shape[2:])
        places = random.permutation(len(own))[:PLACES]
        projections["maps"] = _solved(own[places], unit_length(theirs[places]))
    return projections


def by_place(maps: Tensor) -> Tensor:
    """From NCHW to a row for each place."""
    return maps.transpose([0, 2, 3, 1]).flatten(0, 2)


def in_windows(maps: np.ndarray, windows: np.ndarray, shape: Sequence[int]) -> Floats:
    """Resample each NHWC map within its `Window` to `shape`, and give a row for each place."""
    count, height, width, channels = maps.shape
    top, left, bottom, right = windows.T
    axes = (top, bottom, shape[0], height), (left, right, shape[1], width)
    down, across = starmap(_interpolation, axes)
    rows = down @ maps.astype(np.float32).reshape(count, height, -1)
    sampled: Floats = across[:, None] @ rows.reshape(count, -1, width, channels)
    return sampled.reshape(-1, channels)


def hint_loss(projected: Tensor, hints: Tensor) -> Tensor:
    return 1 - functional.cosine_similarity(projected, hints).mean()


def _interpolation(starts: np.ndarray, ends: np.ndarray, outputs: int, inputs: int) -> Floats:
    """For each stretch of an axis, the matrix of linear weights from its cells to the new ones."""
    centres = starts[:, None] + (ends - starts)[:, None] * (np.arange(outputs) + 0.5) / outputs
    cells = (centres * inputs - 0.5).clip(0, inputs - 1)
    weights: Floats = (1 - np.abs(cells[..., None] - np.arange(inputs))).clip(0).astype(np.float32)
    return weights


def _solved(features: np.ndarray, targets: np.ndarray) -> nn.Linear:
    solution = Ridge(features).regression(targets.astype(float)).scaled(LENGTH)
    projection = nn.Linear(*solution.weight.shape)
    projection.weight.set_value(solution.weight.astype(np.float32))
    projection.bias.set_value(solution.bias.astype(np.float32))
    return projection
