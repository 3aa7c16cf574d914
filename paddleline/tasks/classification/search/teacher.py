"""Asks a strong network about each training image once, for all finalists to learn from."""

from pathlib import Path
from typing import Any

import numpy as np

from paddleline.classes.data.targets import NO_LABEL, Labels, labels_file
from paddleline.console import console, headline, warn
from paddleline.data.cache import Cache
from paddleline.data.pack import PackWriter, digest_of
from paddleline.data.tensors import Floats
from paddleline.errors import UserError
from paddleline.models.metric import metric_of
from paddleline.sources.source import open_source
from paddleline.tasks.classification import SINGLE_LABEL
from paddleline.tasks.classification.data.split import HINTS_FILE, UNLABELLED, PackedSplit
from paddleline.tasks.classification.model.head import features_of
from paddleline.tasks.classification.model.start import pretrained_model
from paddleline.tasks.classification.search.scoring import solved_head
from paddleline.vision.images.decode import ImageError
from paddleline.vision.images.files import IMAGE_FILES, may_be_image
from paddleline.vision.images.params import Preprocessing
from paddleline.vision.images.stored_form import cached_form

HEAD_IMAGES = 10_000
JPEG_QUALITY = 95


def write_hints(
    network: str, data: Cache, unlabelled: Path | None, held_out: set[bytes], out: Path
) -> dict[str, Any]:
    out.mkdir(parents=True, exist_ok=True)
    rules = data.info.preprocessing
    teacher = pretrained_model(network, data.info, rules.nominal_size)
    features = features_of(teacher, data.train, range(len(data.train)), rules)
    rows = np.random.default_rng(0).permutation(len(features))[:HEAD_IMAGES]
    head = solved_head(features[rows], data.train.labels[rows], data.info)
    metric = metric_of(data.info.task)
    records = metric.records({"logits": head.held_out}, data.train.targets(rows), teacher.info)
    score = metric.score(records)
    headline(f"{network} reaches {score:.1%} {metric.name} while frozen")

    if unlabelled:
        _pack_unlabelled(unlabelled, rules, held_out | data.train.digests(), out / UNLABELLED)
        more = PackedSplit(out / UNLABELLED)
        extra = features_of(teacher, more, range(len(more)), rules)
        guesses = _as_labels(extra @ head.weight + head.bias, data.info.task)
        np.save(labels_file(out / UNLABELLED), guesses)
        features = np.concatenate([features, extra])
    # What all images share teaches nothing, and the student learns only the direction.
    features -= features.mean(0)
    features /= np.linalg.norm(features, axis=1, keepdims=True).clip(1e-12)
    np.save(out / HINTS_FILE, features.astype(np.float16))
    return {"score": score, "samples": len(features)}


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


def _as_labels(outputs: Floats, task: str) -> Labels:
    if task == SINGLE_LABEL:
        return outputs.argmax(1, keepdims=True).astype(np.int32)
    applies = outputs > 0.5  # the head was fitted to zeros and ones
    ids = np.argsort(~applies, axis=1, kind="stable")[:, : max(1, applies.sum(1).max())]
    return np.where(np.take_along_axis(applies, ids, axis=1), ids, NO_LABEL).astype(np.int32)
