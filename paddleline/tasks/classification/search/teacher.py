"""Asks a strong network about each training image once, for all finalists to learn from."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from numpy.lib.format import open_memmap
from paddle import Tensor, nn

from paddleline.classifiers.data import unit_length
from paddleline.classifiers.model.teaching import frozen_score, with_unlabelled, write_labels
from paddleline.data.cache import Cache
from paddleline.data.tensors import Floats
from paddleline.sources.unlabelled import new_samples
from paddleline.tasks.classification.data.split import (
    HINTS_FILE,
    MAPS_FILE,
    PackedSplit,
)
from paddleline.tasks.classification.model.classifier import Classifier, head_inputs
from paddleline.tasks.classification.model.features import BATCH_SIZE, by_place, whole_features
from paddleline.tasks.classification.model.start import pretrained_model
from paddleline.vision.backbones.feature_maps import pooling_of
from paddleline.vision.images.files import IMAGE_FILES
from paddleline.vision.images.packing import cached_form

MAP_CHANNELS = 256  # that are stored: 18 kB for an image of 192 px
REDUCTION_IMAGES = 64  # on which those are chosen
JPEG_QUALITY = 95


def write_hints(
    network: str, data: Cache, unlabelled: Path | None, held_out: set[bytes], out: Path
) -> dict[str, Any]:
    out.mkdir(parents=True, exist_ok=True)
    rules = data.info.preprocessing
    teacher = pretrained_model(network, data.info, rules.nominal_size)
    images = data.train
    if unlabelled:
        known = held_out | images.digests()
        pack = partial(cached_form, rules, JPEG_QUALITY)
        records = new_samples(unlabelled, "search.unlabelled", IMAGE_FILES, known, pack)
        images = with_unlabelled(data, records, out)
    features = _ask(teacher, images, out / MAPS_FILE)
    if unlabelled:
        write_labels(data, features, teacher.info, out)
    # What all images share teaches nothing, and the student learns only the direction.
    np.save(out / HINTS_FILE, unit_length(features - features.mean(0)).astype(np.float16))
    return {"score": frozen_score(data, features, teacher.info), "samples": len(features)}


def _ask(teacher: Classifier, images: PackedSplit, maps_file: Path) -> Floats:
    """Return its features for each image. Its maps, which are far larger, go straight to a file."""
    has_maps = pooling_of(teacher.network) is not None
    reduce = _map_reduction(teacher, images) if has_maps else None
    features = []
    stored = None
    for number, (pooled, maps) in enumerate(whole_features(teacher, images, range(len(images)))):
        features.append(pooled)
        if reduce:
            reduced = reduce(maps)
            if stored is None:
                stored = open_memmap(maps_file, "w+", np.float16, (len(images), *reduced.shape[1:]))
            stored[number * BATCH_SIZE :][: len(pooled)] = reduced
    return np.concatenate(features)


def _map_reduction(teacher: Classifier, images: PackedSplit) -> Callable[[Tensor], Floats]:
    """From its last maps to their principal components at each place."""
    rows = np.random.default_rng(0).permutation(len(images))[:REDUCTION_IMAGES].tolist()
    batches = whole_features(teacher, images, rows)
    sample = np.concatenate([_features_by_place(teacher, maps) for _, maps in batches])
    centre = sample.mean(0)
    axes = np.linalg.eigh(np.cov(sample, rowvar=False))[1][:, -MAP_CHANNELS:].astype(np.float32)

    def reduce(maps: Tensor) -> Floats:
        components: Floats = (_features_by_place(teacher, maps) - centre) @ axes
        return components.reshape(len(maps), *maps.shape[2:], -1)

    return reduce


def _features_by_place(teacher: Classifier, maps: Tensor) -> Floats:
    """What its head would be given if each place were a whole image."""
    layers = list(teacher.network.children())
    after_maps = nn.Sequential(*layers[layers.index(pooling_of(teacher.network)) :])
    with paddle.no_grad(), head_inputs(teacher) as seen:
        after_maps(by_place(maps).unsqueeze([2, 3]))
    features: Floats = seen[0].flatten(1).numpy()
    return features
