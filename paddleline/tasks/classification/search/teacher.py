"""Asks a strong network about each training image once, for all finalists to learn from."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from numpy.lib.format import open_memmap
from paddle import Tensor, nn

from paddleline.classes.data.scores import unit_length
from paddleline.classes.data.targets import NO_LABEL, Labels, labels_file
from paddleline.classes.model.objective import solved_head
from paddleline.console import console, headline, warn
from paddleline.data.cache import Cache
from paddleline.data.pack import PackWriter, digest_of
from paddleline.data.tensors import Floats
from paddleline.errors import UserError
from paddleline.models.metric import metric_of
from paddleline.sources.source import open_source
from paddleline.tasks.classification.data.split import (
    HINTS_FILE,
    MAPS_FILE,
    UNLABELLED,
    PackedSplit,
)
from paddleline.tasks.classification.model.classifier import Classifier, head_inputs
from paddleline.tasks.classification.model.features import by_place, whole_features
from paddleline.tasks.classification.model.hints import HEAD_IMAGES
from paddleline.tasks.classification.model.start import pretrained_model
from paddleline.vision.backbones.feature_maps import pooling_of
from paddleline.vision.images.decode import ImageError
from paddleline.vision.images.files import IMAGE_FILES, may_be_image
from paddleline.vision.images.params import Preprocessing
from paddleline.vision.images.stored_form import cached_form

MAP_CHANNELS = 256  # that are stored: 18 kB for an image of 192 px
REDUCTION_IMAGES = 128  # on which those are chosen
JPEG_QUALITY = 95


def write_hints(
    network: str, data: Cache, unlabelled: Path | None, held_out: set[bytes], out: Path
) -> dict[str, Any]:
    out.mkdir(parents=True, exist_ok=True)
    rules = data.info.preprocessing
    splits = [data.train]
    if unlabelled:
        _pack_unlabelled(unlabelled, rules, held_out | data.train.digests(), out / UNLABELLED)
        splits.append(PackedSplit(out / UNLABELLED))
    teacher = pretrained_model(network, data.info, rules.nominal_size)
    features = _ask(teacher, splits, out / MAPS_FILE)

    rows = np.random.default_rng(0).permutation(len(data.train))[:HEAD_IMAGES]
    is_multi_label = teacher.info.is_multi_label
    head = solved_head(
        features[rows], data.train.labels[rows], len(data.info.classes), is_multi_label
    )
    metric = metric_of(data.info.task)
    records = metric.records({"logits": head.held_out}, data.train.targets(rows), teacher.info)
    score = metric.score(records)
    headline(f"{network} reaches {score:.1%} {metric.name} while frozen")

    if unlabelled:
        logits = features[len(data.train) :] @ head.weight + head.bias
        np.save(labels_file(out / UNLABELLED), _as_labels(logits, is_multi_label))
    # What all images share teaches nothing, and the student learns only the direction.
    np.save(out / HINTS_FILE, unit_length(features - features.mean(0)).astype(np.float16))
    return {"score": score, "samples": len(features)}


def _ask(teacher: Classifier, splits: list[PackedSplit], maps_file: Path) -> Floats:
    """Return its features for each image. Its maps, which are far larger, go straight to a file."""
    reduce = _map_reduction(teacher, splits[0])
    features = []
    stored = None
    done = 0
    for split in splits:
        for pooled, maps in whole_features(teacher, split, range(len(split))):
            features.append(pooled)
            if reduce:
                reduced = reduce(maps)
                if stored is None:
                    shape = sum(map(len, splits)), *reduced.shape[1:]
                    stored = open_memmap(maps_file, "w+", np.float16, shape)
                stored[done : done + len(pooled)] = reduced
            done += len(pooled)
    return np.concatenate(features)


def _map_reduction(teacher: Classifier, images: PackedSplit) -> Callable[[Tensor], Floats] | None:
    """From its last maps to their principal components at each place, if it has such maps."""
    if pooling_of(teacher.network) is None:
        return None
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


def _pack_unlabelled(folder: Path, rules: Preprocessing, known: set[bytes], stem: Path) -> None:
    source = open_source(folder, samples=IMAGE_FILES)
    records = {}
    names = [name for name in source.names if may_be_image(name)]
    for name in sorted(names, key=source.position):
        try:
            file = source.read(name)
            if digest_of(file) not in known:
                records[digest_of(file)] = cached_form(rules, JPEG_QUALITY, file)
        except (ImageError, OSError) as error:
            warn(f"search.unlabelled: {name} is left out: {error}")
    if not records:
        raise UserError(f"search.unlabelled: {folder} holds no usable image that has no label.")
    console.print(f"{len(records):,} of the {len(names):,} unlabelled images are new and usable.")
    with PackWriter(stem, len(records)) as pack:
        for row, (digest, record) in enumerate(records.items()):
            pack.put(row, digest, record)
    np.save(labels_file(stem), np.full((len(records), 1), NO_LABEL, np.int32))


def _as_labels(logits: Floats, is_multi_label: bool) -> Labels:
    if not is_multi_label:
        return logits.argmax(1, keepdims=True).astype(np.int32)
    applies = logits > 0
    ids = np.argsort(~applies, axis=1, kind="stable")[:, : max(1, applies.sum(1).max())]
    return np.where(np.take_along_axis(applies, ids, axis=1), ids, NO_LABEL).astype(np.int32)
